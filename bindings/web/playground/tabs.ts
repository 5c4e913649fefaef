/** The tabs beside the scene, which the arrow keys move between. */

import { byId } from "./dom.js";

const tabs = [...document.querySelectorAll<HTMLElement>("[role=tab]")];
const panelOf = (tab: HTMLElement) => tab.getAttribute("aria-controls") ?? "";

export function showTab(id: string): void {
  for (const tab of tabs) {
    const isShown = panelOf(tab) === id;
    Object.assign(tab, { ariaSelected: String(isShown), tabIndex: isShown ? 0 : -1 });
    byId(panelOf(tab)).hidden = !isShown;
  }
}

for (const [at, tab] of tabs.entries()) {
  tab.onclick = () => showTab(panelOf(tab));
  tab.onkeydown = ({ key }) => {
    const index = { ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 }[key];
    const next = index === undefined ? undefined : tabs.at(index);
    next?.click();
    next?.focus();
  };
}
showTab("panel");
