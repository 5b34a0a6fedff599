// What htmx does not do by itself for a streamed form: notices, keys, Stop, scrolling, and keeping the conversation.
(() => {
  const form = document.querySelector("form[data-streams]");
  if (!form) return;
  const byId = (id) => document.getElementById(id);
  const onForm = (name, listener) => form.addEventListener(name, (event) => event.target === form && listener(event));
  const notice = byId("notice");
  let isConnected = false;
  let isFinished = false;

  // Notices

  function sayOffline() {
    notice.replaceChildren(Object.assign(document.createElement("p"), { className: "notice", textContent: notice.dataset.offline }));
  }

  onForm("htmx:before:request", () => {
    isConnected = false;
    isFinished = false;
    notice.replaceChildren();
  });
  // An error that is not ours, such as a proxy's 502 page, must not be swapped in.
  document.addEventListener("htmx:before:response", (event) => {
    const { status, headers } = event.detail.ctx.response;
    if (status < 400 || headers.has("HX-Retarget")) return;
    event.preventDefault();
    sayOffline();
  });
  onForm("htmx:error", sayOffline);
  onForm("htmx:sse:after:connection", () => (isConnected = true));
  onForm("chat:done", () => (isFinished = true));

  // The fit page

  const report = byId("fit-report");
  if (report) {
    onForm("chat:done", () => {
      report.focus({ preventScroll: true });
      report.scrollIntoView();
    });
    onForm("htmx:finally:request", () => {
      if (!isConnected || isFinished) return;
      report.replaceChildren();
      sayOffline();
    });
    return;
  }

  // The chat

  const chat = byId("ask-my-clone");
  const log = byId("chat-log");
  const state = byId("chat-state");
  const send = byId("chat-send");
  const stop = byId("chat-stop");
  const field = form.elements.question;
  const key = `cloneapp:${form.getAttribute("hx-post")}`;
  const isTouchScreen = matchMedia("(pointer: coarse)").matches;
  const DOUBLE_CLICK_MS = 400;
  const AT_ONCE_MS = 500;
  const ROOM_BELOW_PX = 80;
  let asked;
  let wasTyped;
  let retried = [];
  let selected;
  let firstWordsAt;
  let isFollowing = true;
  let lastTop = 0;
  chat.classList.add("live");

  // Storage throws where cookies are blocked. The conversation then lasts as long as the page.
  function withStorage(use) {
    try {
      return use(sessionStorage);
    } catch {
      return null;
    }
  }

  // Enter and Escape also confirm or cancel a Japanese word; Safari reports that only as key code 229.
  function isKey(event, name) {
    return event.key === name && !event.isComposing && event.keyCode !== 229;
  }

  function noteScroll() {
    if (log.scrollHeight - log.scrollTop - log.clientHeight < 8) isFollowing = true;
    else if (log.scrollTop < lastTop) isFollowing = false;
  }

  // Shows the last words of a growing answer, and the start of one that came at once.
  function follow() {
    const turn = log.lastElementChild;
    if (isFollowing) {
      let top = turn.offsetTop;
      if (firstWordsAt && Date.now() - firstWordsAt > AT_ONCE_MS) {
        top = Math.max(top, turn.querySelector("footer").offsetTop + ROOM_BELOW_PX - log.clientHeight);
      }
      log.scrollTop = Math.max(top, log.scrollTop);
    }
    lastTop = log.scrollTop;
  }

  // Each sentence redraws its paragraph, which would drop what the visitor has selected there.
  function readSelection() {
    const answer = log.querySelector(".turn.open .answer");
    const selection = getSelection();
    if (selection.isCollapsed || !answer?.contains(selection.anchorNode) || !answer.contains(selection.focusNode)) return null;
    const range = selection.getRangeAt(0);
    const before = new Range();
    before.setStart(answer, 0);
    before.setEnd(range.startContainer, range.startOffset);
    return { answer, start: `${before}`.length, text: `${range}` };
  }

  function restoreSelection({ answer, start, text }) {
    const locate = (offset) => {
      const nodes = document.createTreeWalker(answer, NodeFilter.SHOW_TEXT);
      while (nodes.nextNode() && offset > nodes.currentNode.length) offset -= nodes.currentNode.length;
      return [nodes.currentNode, Math.min(offset, nodes.currentNode.length ?? 0)];
    };
    getSelection().setBaseAndExtent(...locate(start), ...locate(start + text.length));
  }

  function closeTurn(turn) {
    turn.classList.remove("open");
    if (isFinished) return;
    const mark = byId("chat-cut").content.cloneNode(true);
    mark.querySelector("button").value = asked;
    turn.querySelector(".progress")?.remove();
    turn.querySelector("footer").prepend(mark);
  }

  // Whichever way the visitor goes to the contact form, the message keeps this conversation.
  function tieContactForm() {
    const token = [...log.querySelectorAll(".turn")].at(-1)?.dataset.conversation ?? "";
    withStorage((storage) => storage.setItem("cloneapp:conversation", token));
    document.querySelectorAll("header a[href*='/contact']").forEach((link) => (link.search = token && `after=${token}`));
  }

  function save() {
    const turns = [...log.querySelectorAll(".turn")].slice(-30).map((turn) => turn.cloneNode(true));
    turns.filter((turn) => turn.matches(".open")).forEach(closeTurn);
    const html = turns.map((turn) => turn.outerHTML).join("");
    withStorage((storage) => storage.setItem(key, JSON.stringify({ html, state: state.innerHTML, draft: field.value })));
  }

  const saved = withStorage((storage) => JSON.parse(storage.getItem(key)));
  if (saved?.state && !log.querySelector(".turn")) {
    log.insertAdjacentHTML("beforeend", saved.html);
    state.innerHTML = saved.state;
    field.value ||= saved.draft;
    htmx.process(log);
    if (saved.html) tieContactForm();
  }
  follow();
  addEventListener("pagehide", save);

  field.addEventListener("keydown", (event) => {
    if (!isKey(event, "Enter") || event.shiftKey) return;
    event.preventDefault();
    form.requestSubmit();
  });
  log.addEventListener("scroll", noteScroll);
  log.addEventListener("focusin", (event) => {
    if (event.target.matches(".proof")) isFollowing = false;
  });

  // The second click of two lands on whatever took the first button's place: Stop, Send, or another question.
  chat.addEventListener("click", (event) => {
    if (event.detail > 1 && event.target.closest("#chat-form button, [form=chat-form]")) event.preventDefault();
  }, true);
  form.addEventListener("submit", (event) => {
    if (!event.submitter) return;
    stop.ariaDisabled = true;
    setTimeout(() => (stop.ariaDisabled = null), DOUBLE_CLICK_MS);
  });
  stop.addEventListener("click", (event) => {
    if (!event.defaultPrevented && !stop.ariaDisabled) htmx.trigger(form, "htmx:abort");
  });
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

  onForm("htmx:before:request", (event) => {
    const { body } = event.detail.ctx.request;
    wasTyped = !body.get("preset");
    asked = body.get("preset") || body.get("question");
    if (!asked.trim()) return event.preventDefault();
    retried = [...log.querySelectorAll(".retry")].filter((button) => button.value === asked);
    const hadFocus = document.activeElement === send || !wasTyped;
    send.hidden = true;
    stop.hidden = false;
    isFollowing = true;
    firstWordsAt = null;
    lastTop = 0;
    if (hadFocus) stop.focus({ preventScroll: true });
  });
  // The question leaves the field only once the server has taken it.
  onForm("htmx:sse:after:connection", () => {
    retried.forEach((button) => button.closest(".turn").remove());
    log.querySelectorAll(".turn .presets").forEach((suggestions) => suggestions.remove());
    if (wasTyped && field.value.startsWith(asked)) field.value = field.value.slice(asked.length);
    if (getComputedStyle(chat).position === "static" && window === parent) chat.scrollIntoView();
  });
  onForm("htmx:sse:before:message", () => (selected = readSelection()));
  onForm("htmx:sse:after:message", () => {
    if (selected && readSelection()?.text !== selected.text) restoreSelection(selected);
    if (isFollowing) noteScroll();
    if (log.querySelector(".turn.open .answer > :not(.progress)")?.textContent.trim()) firstWordsAt ||= Date.now();
    follow();
  });
  onForm("htmx:finally:request", () => {
    const hadFocus = document.activeElement === stop;
    send.hidden = false;
    stop.hidden = true;
    // On a phone, focus in the field would raise the keyboard over the answer.
    if (hadFocus) (isTouchScreen ? send : field).focus({ preventScroll: true });
    const turn = log.querySelector(".turn.open");
    if (!turn) return;
    closeTurn(turn);
    byId("chat-spoken").textContent = [...turn.querySelectorAll(".answer, .related.full, .withheld, .flag")].map((part) => part.innerText).join(" ");
    follow();
    save();
    tieContactForm();
  });

  // The bubble

  if (!document.querySelector(".embedded")) return;
  document.addEventListener("click", (event) => event.target.closest("a:not(#chat-new)")?.setAttribute("target", "_blank"));
  document.addEventListener("keydown", (event) => {
    if (isKey(event, "Escape")) parent.postMessage("cloneapp:close", "*");
  });
  addEventListener("focus", () => {
    if (document.activeElement === document.body && !isTouchScreen) field.focus();
  });
})();
