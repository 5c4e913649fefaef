/** A scene's text in a link's fragment, which no server sees: deflated, in base64url. */

export const MARK = "#scene=";
/** A link comes from anyone, so it may hold no more than this many bytes of text, and this many particles. */
const MOST_BYTES = 200_000;
export const MOST_PARTICLES = 2_000_000;

const tooLarge = () => new RangeError(`the scene is too large for a link, which holds ${MOST_BYTES / 1000} kB`);

export async function linkTo(text: string): Promise<string> {
  const plain = new Blob([text]);
  if (plain.size > MOST_BYTES) throw tooLarge();
  const packed = await new Response(plain.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  return new URL(MARK + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", ""), location.href).href;
}

export async function textIn(fragment: string): Promise<string> {
  const parts: BlobPart[] = [];
  let size = 0;
  const sink = new WritableStream<Uint8Array<ArrayBuffer>>({
    write(part) {
      size += part.length;
      if (size > MOST_BYTES) throw tooLarge();
      parts.push(part);
    },
  });
  try {
    if (fragment.length > 2 * MOST_BYTES) throw tooLarge();
    const binary = atob(fragment.slice(MARK.length).replaceAll("-", "+").replaceAll("_", "/"));
    const packed = new Blob([Uint8Array.from(binary, (letter) => letter.charCodeAt(0))]);
    await packed.stream().pipeThrough(new DecompressionStream("deflate")).pipeTo(sink);
  } catch (error) {
    throw error instanceof RangeError ? error : new Error("the link is damaged or cut off; ask for it again");
  }
  return new Blob(parts).text();
}
