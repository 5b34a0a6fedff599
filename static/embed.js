// The chat bubble. Options: data-locale, data-label, data-color.
(() => {
  if (document.querySelector("clone-chat")) return;
  const { src, dataset: options, owner = { locales: {} } } = document.currentScript;
  const html = document.documentElement;
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const host = make("clone-chat"), root = host.attachShadow({ mode: "open" });
  const button = make("button"), frame = make("iframe", { hidden: true }), sheet = new CSSStyleSheet();
  const address = () => location.href.replace(/#(?![!/]).*/, "");
  let locale, page, content;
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

  function draw() {
    button.replaceChildren(...(frame.hidden ? content : "✕"));
    button.ariaExpanded = !frame.hidden;
    button.ariaLabel = frame.hidden ? null : frame.title;
  }

  // A site that navigates without loading a page fires no event that says so.
  function follow() {
    if (!host.isConnected) html.append(host); // outside the body, which Turbo replaces
    const wanted = (options.locale || html.lang || "en").toLowerCase().split(/[-_]/)[0];
    if (wanted !== locale && frame.hidden) {
      locale = wanted;
      const { name, initials, photo, label = "Ask my clone" } = owner.locales[locale] || owner.locales[owner.fallback] || {};
      const picture = make("b", { textContent: initials, ariaHidden: true });
      const words = make("span", { textContent: (frame.title = options.label || label) });
      if (!options.label) words.prepend(make("small", { textContent: name }));
      if (photo) make("img", { src: new URL(photo, src), alt: "", onload: (event) => picture.replaceChildren(event.target) });
      content = [picture, words];
      frame.remove();
      draw();
    }
    if (page && page !== address() && !frame.hidden) frame.contentWindow?.postMessage({ page: (page = address()) }, new URL(src).origin);
  }

  function show(open) {
    frame.hidden = !open;
    draw();
    if (!open) return button.focus();
    if (frame.isConnected) return frame.focus(), follow();
    const first = address();
    page = null;
    frame.src = new URL(`embed?locale=${locale}&page=${encodeURIComponent(first).slice(0, 3000)}`, src);
    frame.onload = () => {
      page = first;
      if (!frame.hidden) frame.focus();
    };
    root.append(frame);
  }

  button.onclick = () => show(frame.hidden);
  button.addEventListener("keydown", (event) => event.key === "Escape" && show(false));
  addEventListener("message", (event) => event.source && event.source === frame.contentWindow && show(false));
  follow();
  setInterval(follow, 300);

  // Black or white text, by the colour's luminance: its y in XYZ.
  const { style } = button;
  style.background = owner.color;
  style.background = options.color;
  const color = getComputedStyle(button).backgroundColor;
  style.color = `color-mix(in xyz,${color},${color})`;
  style.color = getComputedStyle(button).color.split(" ")[2] > 0.179 ? "#000" : "#fff";
})();
