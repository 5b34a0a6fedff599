// Shows the passage behind a citation or a source in place. A link with no passage stays a link.
(() => {
  const log = document.getElementById("chat-log");
  if (!log) return;
  const SOURCES = ".sources > li > a";
  let opened;

  function close() {
    log.querySelectorAll(".proof:not([hidden])").forEach((card) => card.remove());
    log.querySelectorAll("a[aria-expanded]").forEach((link) => link.removeAttribute("aria-expanded"));
    opened = null;
  }

  function open(link) {
    const turn = link.closest(".turn");
    const number = link.matches(".citation") ? link.textContent : [...turn.querySelectorAll(SOURCES)].indexOf(link) + 1;
    const card = turn.querySelector(`.proof[hidden][data-source="${number}"]`)?.cloneNode(true);
    if (!card) return false;
    close();
    opened = { link, turn, number, card };
    card.hidden = false;
    link.setAttribute("aria-expanded", true);
    if (link.closest("li")) link.closest("li").append(card);
    else link.closest(":is(.answer > div, .answer) > *").after(card);
    card.focus({ preventScroll: true });
    card.scrollIntoView({ block: "nearest" });
    return true;
  }

  function closeAndReturn() {
    opened?.link.focus();
    close();
  }

  log.addEventListener("click", (event) => {
    if (event.target.closest(".proof button")) return closeAndReturn();
    const link = event.target.closest(`.citation, ${SOURCES}`);
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (link === opened?.link) closeAndReturn();
    else if (!open(link)) return;
    event.preventDefault();
  });
  log.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !log.querySelector(".proof:not([hidden])")) return;
    event.stopPropagation(); // or the bubble would close too
    closeAndReturn();
  });
  // An update to the answer took the passage away while it was being read.
  document.addEventListener("htmx:sse:after:message", () => {
    if (!opened || opened.card.isConnected || !opened.turn.isConnected) return;
    const link = opened.link.isConnected ? opened.link : opened.turn.querySelectorAll(SOURCES)[opened.number - 1];
    if (!link || !open(link)) close();
  });
})();
