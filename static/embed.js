// The chat bubble. Options: data-locale, data-label, data-color.
(() => {
  const script = document.currentScript, options = script.dataset;
  const locale = options.locale || document.documentElement.lang.slice(0, 2).toLowerCase() || "en";
  const label = options.label || { fr: "Interrogez mon clone", ja: "クローンに質問する" }[locale] || "Ask my clone";
  const host = document.createElement("clone-chat"), root = host.attachShadow({ mode: "open" });
  const button = document.createElement("button"), sheet = new CSSStyleSheet();
  let frame;
  sheet.replaceSync(`:host{all:initial!important}
button,iframe{position:fixed;z-index:2147483647;right:16px;border:0;box-shadow:0 4px 24px #0004}
button{bottom:16px;height:48px;padding:0 20px;border-radius:24px;background:#1f6f5c;color:#fff;font:600 15px system-ui;cursor:pointer}
iframe{bottom:76px;width:min(410px,100vw - 32px);height:min(620px,100dvh - 92px);border-radius:16px;background:#fff}`);
  root.adoptedStyleSheets = [sheet];
  button.style.background = options.color || "";
  button.ariaLabel = label;

  function show(open) {
    if (open && !frame) {
      frame = document.createElement("iframe");
      frame.title = label;
      frame.src = new URL(`embed?locale=${locale}`, script.src);
      frame.onload = () => frame.focus();
      root.append(frame);
    }
    button.textContent = open ? "✕" : label;
    button.ariaExpanded = open;
    if (!frame) return;
    frame.hidden = !open;
    (open ? frame : button).focus();
  }

  button.onclick = () => show(!frame || frame.hidden);
  button.addEventListener("keydown", (event) => event.key === "Escape" && show(false));
  addEventListener("message", (event) => frame && event.source === frame.contentWindow && show(false));
  show(false);
  root.append(button);
  (document.body || document.documentElement).append(host);
})();
