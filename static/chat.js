// What htmx does not do by itself: keys, stop, scrolling, notices, and keeping the conversation.
(() => {
  const byId = (id) => document.getElementById(id);
  const form = document.querySelector("form[data-streams]");
  if (!form) return;
  const on = (name, listener) => form.addEventListener(name, (event) => event.target === form && listener(event));
  const notice = byId("notice");
  let connected, finished;

  function sayOffline() {
    notice.replaceChildren(Object.assign(document.createElement("p"), { className: "notice", textContent: notice.dataset.offline }));
  }

  on("htmx:before:request", () => {
    connected = finished = false;
    notice.replaceChildren();
  });
  // An error that is not ours, such as a proxy's 502 page, must not be swapped in.
  document.addEventListener("htmx:before:response", (event) => {
    const { status, headers } = event.detail.ctx.response;
    if (status < 400 || headers.has("HX-Retarget")) return;
    event.preventDefault();
    sayOffline();
  });
  on("htmx:error", sayOffline);
  on("htmx:sse:after:connection", () => (connected = true));
  on("chat:done", () => (finished = true));

  const report = byId("fit-report");
  if (report) {
    on("chat:done", () => {
      report.focus({ preventScroll: true });
      report.scrollIntoView();
    });
    on("htmx:finally:request", () => {
      if (!connected || finished) return;
      report.replaceChildren();
      sayOffline();
    });
    return;
  }

  const [chat, log, state, send, stop] = ["ask-my-clone", "chat-log", "chat-state", "chat-send", "chat-stop"].map(byId);
  const field = form.elements.question;
  const key = `cloneapp:${form.getAttribute("hx-post")}`;
  const DOUBLE_CLICK_MS = 400;
  let asked, wasTyped, firstWordsAt, following = true, lastTop = 0;
  chat.classList.add("live");

  // Storage throws where cookies are blocked. The conversation then lasts as long as the page.
  function storage(use) {
    try {
      return use(sessionStorage);
    } catch {
      return null;
    }
  }

  function follow() {
    // An answer that came all at once is read from its start.
    const isSudden = !firstWordsAt || Date.now() - firstWordsAt < 500;
    if (following) log.scrollTop = isSudden ? log.lastElementChild.offsetTop : log.scrollHeight;
    lastTop = log.scrollTop;
  }

  function markCutShort(turn) {
    const mark = byId("chat-cut").content.cloneNode(true);
    mark.querySelector("button").value = asked;
    turn.querySelector(".stages")?.remove();
    turn.querySelector("footer").prepend(mark);
  }

  // Whichever way the visitor goes to the contact form, the message keeps this conversation.
  function tieContactForm() {
    const token = [...log.querySelectorAll("[data-conversation]")].at(-1)?.dataset.conversation ?? "";
    storage((s) => s.setItem("cloneapp:conversation", token));
    document.querySelectorAll("header a[href*='/contact']").forEach((link) => (link.search = token && `after=${token}`));
  }

  function save() {
    const turns = [...log.querySelectorAll(".turn")].slice(-30).map((live) => {
      const turn = live.cloneNode(true);
      if (turn.classList.contains("open")) markCutShort(turn);
      turn.classList.remove("open");
      return turn.outerHTML;
    });
    storage((s) => s.setItem(key, JSON.stringify({ html: turns.join(""), state: state.innerHTML, draft: field.value })));
  }

  const kept = storage((s) => JSON.parse(s.getItem(key)));
  if (kept?.state && !log.querySelector(".turn")) {
    log.insertAdjacentHTML("beforeend", kept.html);
    state.innerHTML = kept.state;
    field.value ||= kept.draft;
    htmx.process(log);
    if (kept.html) tieContactForm();
  }
  follow();
  addEventListener("pagehide", save);

  field.addEventListener("keydown", (event) => {
    // Enter also confirms a Japanese word; Safari reports that only as key code 229.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    form.requestSubmit();
  });
  log.addEventListener("scroll", () => {
    const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 8;
    following = atEnd || (following && log.scrollTop >= lastTop);
  });
  log.addEventListener("focusin", (event) => (following &&= !event.target.matches(".proof")));

  // The second click of two lands on whatever took the first button's place: Stop, Send, or another question.
  const isSecondClick = (event) => event.detail > 1 && event.target.closest("#chat-form button, [form=chat-form]");
  chat.addEventListener("click", (event) => isSecondClick(event) && event.preventDefault(), true);
  form.addEventListener("submit", (event) => {
    if (!event.submitter) return;
    stop.ariaDisabled = true;
    setTimeout(() => (stop.ariaDisabled = null), DOUBLE_CLICK_MS);
  });
  stop.addEventListener("click", (event) => event.defaultPrevented || stop.ariaDisabled || htmx.trigger(form, "htmx:abort"));
  byId("chat-new").addEventListener("click", (event) => {
    event.preventDefault();
    htmx.trigger(form, "htmx:abort");
    log.querySelectorAll(".turn").forEach((turn) => turn.remove());
    notice.replaceChildren();
    form.elements.history.value = "";
    save();
    tieContactForm();
    field.focus();
  });

  on("htmx:before:request", (event) => {
    const body = event.detail.ctx.request.body;
    wasTyped = !body.get("preset");
    asked = body.get("preset") || body.get("question");
    if (!asked.trim()) return event.preventDefault();
    const hadFocus = document.activeElement === send || !wasTyped;
    [send.hidden, stop.hidden, following, firstWordsAt, lastTop] = [true, false, true, 0, 0];
    if (hadFocus) stop.focus({ preventScroll: true });
  });
  // The question leaves the field only once the server has taken it.
  on("htmx:sse:after:connection", () => {
    if (wasTyped && field.value.startsWith(asked)) field.value = field.value.slice(asked.length);
    if (getComputedStyle(chat).position === "static" && window === parent) chat.scrollIntoView();
  });
  on("htmx:sse:after:message", () => {
    following &&= log.scrollTop >= lastTop || log.scrollHeight - log.scrollTop - log.clientHeight < 8;
    if (log.querySelector(".turn.open .answer")?.textContent.trim()) firstWordsAt ||= Date.now();
    follow();
  });
  on("htmx:finally:request", () => {
    const hadFocus = document.activeElement === stop;
    [send.hidden, stop.hidden] = [false, true];
    // On a phone, focus in the field would raise the keyboard over the answer.
    if (hadFocus) (matchMedia("(pointer: coarse)").matches ? send : field).focus({ preventScroll: true });
    const turn = log.querySelector(".turn.open");
    if (!turn) return;
    if (!finished) markCutShort(turn);
    turn.classList.remove("open");
    byId("chat-spoken").textContent = [...turn.querySelectorAll(".answer, .flag")].map((part) => part.innerText).join(" ");
    follow();
    save();
    tieContactForm();
  });

  if (document.querySelector(".embedded")) {
    document.addEventListener("click", (event) => event.target.closest("a:not(#chat-new)")?.setAttribute("target", "_blank"));
    document.addEventListener("keydown", (event) => {
      if (event.key === "Escape" && !event.isComposing && event.keyCode !== 229) parent.postMessage("cloneapp:close", "*");
    });
    addEventListener("focus", () => document.activeElement === document.body && !matchMedia("(pointer: coarse)").matches && field.focus());
  }
})();
