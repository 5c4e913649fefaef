/** Bad input, a run that blew up or a device that failed. Its message gives the place, the cause and a hint. */
export class TautlineError extends Error {
  override name = "TautlineError";

  /** The line and the column, from 1, if the fault is in the text of this name. */
  placeIn(file: string): { line: number; column: number } | undefined {
    const found = this.message.startsWith(file) && /^:(\d+)(?::(\d+))?: /.exec(this.message.slice(file.length));
    return found ? { line: Number(found[1]), column: Number(found[2] ?? 1) } : undefined;
  }
}
