// Follows the page behind the bubble, and folds its questions away once one is asked.
(() => {
  const field = document.getElementById("chat-page");
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || !data?.page) return;
    field.value = data.page;
    htmx.trigger(field, "change");
  });
  field.form.addEventListener("htmx:before:request", () => document.querySelector("#chat-post details")?.removeAttribute("open"));
})();
