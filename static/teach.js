// The first click of a double click may change the page, so that the second would press another card's button.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button, .button")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
