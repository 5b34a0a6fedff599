// The chat bubble. Options: data-locale, data-label, data-color.
(() => {
  if (document.querySelector("clone-chat")) return;
  const { src, dataset: options, owner = { locales: {} }, origins } = document.currentScript;
  // As in frame-ancestors, an http origin also allows its https twin.
  const allows = (origin) => [origin, origin.replace("http:", "https:")].some((url) => new URL(url).origin === location.origin);
  if (origins && !origins.some(allows)) {
    console.error(`cloneapp: the chat is hidden. Add "${location.origin}" to embed_origins in site.toml, and reload the server.`);
    return;
  }
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const host = make("clone-chat");
  const root = host.attachShadow({ mode: "open" });
  const button = make("button");
  const frame = make("iframe", { hidden: true });
  const sheet = new CSSStyleSheet();
  const currentPage = () => location.href.replace(/#(?![!/]).*/, "");
  let locale;
  let framePage;
  let buttonParts;
  sheet.replaceSync(`:host{all:initial!important}
button,iframe{position:fixed;z-index:2147483647;right:16px;border:0;box-shadow:0 4px 24px #0004}
button{bottom:16px;display:flex;align-items:center;gap:10px;height:52px;max-width:calc(100vw - 32px);padding:0 20px 0 6px;border-radius:26px;background:#1f6f5c;font:600 15px/1.2 system-ui;text-align:left;cursor:pointer}
[aria-expanded=true]{width:52px;padding:0;justify-content:center}
b,img{flex:none;width:40px;height:40px;border-radius:50%;object-fit:cover;background:#0002;line-height:40px;text-align:center}
span,small{display:block;overflow:hidden;white-space:nowrap;text-overflow:ellipsis}
small{font-weight:400}
iframe{bottom:80px;width:min(410px,100vw - 32px);height:min(620px,100dvh - 96px);border-radius:16px;background:#fff}
@media(max-height:480px) and (min-width:480px){iframe{right:76px;bottom:8px;width:min(600px,100vw - 84px);height:calc(100dvh - 16px)}}
@media print{*{display:none!important}}`);
  root.adoptedStyleSheets = [sheet];
  root.append(button);

  function drawButton() {
    button.replaceChildren(...(frame.hidden ? buttonParts : ["✕"]));
    button.ariaExpanded = !frame.hidden;
    button.ariaLabel = frame.hidden ? null : frame.title;
  }

  function setLocale(code) {
    locale = code;
    const { name, initials, photo, label = "Ask my clone" } = owner.locales[locale] || owner.locales[owner.fallback] || {};
    frame.title = options.label || label;
    frame.remove();
    const picture = make("b", { textContent: initials, ariaHidden: true });
    const words = make("span", { textContent: frame.title });
    if (!options.label) words.prepend(make("small", { textContent: name }));
    if (photo) make("img", { src: new URL(photo, src), alt: "", onload: (event) => picture.replaceChildren(event.target) });
    buttonParts = [picture, words];
    drawButton();
  }

  // A site that navigates without loading a page fires no event that says so.
  function followPage() {
    if (!host.isConnected) document.documentElement.append(host); // outside the body, which Turbo replaces
    const code = (options.locale || document.documentElement.lang || "en").toLowerCase().split(/[-_]/)[0];
    if (frame.hidden) {
      if (code !== locale) setLocale(code);
    } else if (framePage && framePage !== currentPage()) {
      framePage = currentPage();
      frame.contentWindow?.postMessage({ page: framePage }, new URL(src).origin);
    }
  }

  function loadFrame() {
    const page = currentPage();
    framePage = null;
    frame.src = new URL(`embed?locale=${locale}&page=${encodeURIComponent(page).slice(0, 3000)}`, src);
    frame.onload = () => {
      framePage = page;
      if (!frame.hidden) frame.focus();
    };
    root.append(frame);
  }

  function open() {
    frame.hidden = false;
    drawButton();
    if (frame.isConnected) frame.focus();
    else loadFrame();
    followPage();
  }

  function close() {
    frame.hidden = true;
    drawButton();
    button.focus();
  }

  button.addEventListener("click", () => (frame.hidden ? open() : close()));
  button.addEventListener("keydown", (event) => {
    if (event.key === "Escape") close();
  });
  addEventListener("message", (event) => {
    if (event.source === frame.contentWindow && event.data === "cloneapp:close") close();
  });
  followPage();
  setInterval(followPage, 300);

  // The browser ignores a colour that is missing or wrong.
  button.style.background = owner.color;
  button.style.background = options.color;
  const color = getComputedStyle(button).backgroundColor;
  button.style.color = `color-mix(in xyz,${color},${color})`; // computed as "color(xyz-d65 x y z)"
  const luminance = getComputedStyle(button).color.split(" ")[2];
  button.style.color = luminance > 0.179 ? "#000" : "#fff";
})();
