/* What every page has: shortcuts, messages, and parts that renew themselves without a reload. */
"use strict";

const prism = {
  /* Functions that may claim a key before the page's own shortcuts do. */
  keyHandlers: [],

  isTyping(target) {
    return target.matches("input:not([type=checkbox]), textarea, select");
  },

  /* Use the control in `scope` that shows this key. Says whether there is one. */
  press(scope, key) {
    const control = [...scope.querySelectorAll("[data-key]")].find((c) => c.dataset.key === key);
    if (control) prism.isTyping(control) ? control.focus() : control.click();
    return Boolean(control);
  },

  /* Fetch a page, and take over its messages and every part that is marked `data-live`. */
  async renew(url, options) {
    const response = await fetch(url, options);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (fresh.querySelector(".sign-in")) {
      // After a POST the page stays, since it may hold what the person typed.
      if (!options) location.reload();
      throw new Error("You are signed out. Run `prism open`.");
    }
    if (!response.ok) throw new Error(`Prism answered with status ${response.status}.`);
    for (const part of document.querySelectorAll("[data-live]")) {
      const next = fresh.getElementById(part.id);
      if (next && !next.isEqualNode(part)) part.replaceWith(next);
    }
    prism.show(...[...fresh.querySelectorAll(".toast")].map((toast) => toast.cloneNode(true)));
    return fresh;
  },

  show(...toasts) {
    const list = document.getElementById("toasts");
    if (toasts.length) list.querySelectorAll(".success").forEach((toast) => toast.remove());
    list.append(...toasts);
  },

  complain(message) {
    const toast = document.createElement("li");
    prism.show(Object.assign(toast, { className: "toast error", textContent: message }));
  },
};

{
  const POLL_MILLISECONDS = 500;
  const LEAVING_MILLISECONDS = 5000;
  let isGoing = false;
  let leftAt = -Infinity;

  function goTo(key) {
    const link = [...document.querySelectorAll("[data-go]")].find((each) => each.dataset.go === key);
    if (link) leftAt = performance.now();
    link?.click();
  }

  function shortcut(event) {
    // What is typed while the next page loads is meant for that page.
    if (performance.now() - leftAt < LEAVING_MILLISECONDS) return false;
    const namesPage = isGoing && !prism.isTyping(event.target);
    isGoing = false;
    if (namesPage) {
      goTo(event.key);
      return true;
    }
    // The browser would press the form's first button, which may import or revoke what is ticked.
    if (event.key === "Enter" && event.target.matches("[type=checkbox]")) return true;
    if (prism.keyHandlers.some((handle) => handle(event))) return true;
    if (event.ctrlKey || event.metaKey || prism.isTyping(event.target)) return false;
    if (event.key === "g") return (isGoing = true);
    if (event.key === "/" && !document.querySelector("[data-key='/'], #searchbar")) {
      goTo("r");
      return true;
    }
    return ["/", "?"].includes(event.key) && prism.press(document, event.key);
  }

  document.addEventListener("keydown", (event) => {
    if (event.altKey || event.isComposing || document.querySelector(":popover-open")) return;
    if (shortcut(event)) event.preventDefault();
    if (event.key === "Escape") {
      if (prism.isTyping(event.target)) event.target.blur();
      document.getElementById("toasts")?.replaceChildren();
    }
  });

  window.addEventListener("pageshow", () => (leftAt = -Infinity));

  for (const type of ["click", "animationend"]) {
    document.addEventListener(type, (event) => event.target.closest(".toast")?.remove());
  }

  document.addEventListener("change", (event) => {
    if (event.target.matches("[data-submit-on-change] select")) event.target.form.requestSubmit();
  });

  async function poll() {
    while (document.querySelector("[data-poll]")) {
      await new Promise((resume) => setTimeout(resume, POLL_MILLISECONDS));
      // A server that restarts is asked again.
      await prism.renew(location.href).catch(() => {});
    }
  }
  document.addEventListener("DOMContentLoaded", poll);

  // Unfold hides the page until it has started, and a hidden field takes no focus.
  document.addEventListener("alpine:initialized", () => {
    requestAnimationFrame(() => document.querySelector(".page [autofocus]:not(button)")?.focus());
  });
}
