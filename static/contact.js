// Ties the message to this tab's conversation, by whichever link the visitor came.
try {
  document.querySelector("[name=after]").value ||= sessionStorage.getItem("cloneapp:conversation") ?? "";
} catch {
  // There is no form, or no storage.
}
