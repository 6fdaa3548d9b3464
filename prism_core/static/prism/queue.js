/* Clearing a queue. A decided item leaves at once and the next comes up; the server follows in
   order, and an item that it refuses comes back, with the reason. */
"use strict";

document.addEventListener("DOMContentLoaded", () => {
  const form = document.getElementById("queue");
  if (!form) return;
  const list = document.getElementById("items");
  const bulk = document.getElementById("bulk");

  const WAS_WORKED_ON = ".is-touched, :has(.edits:enabled, [name=selected]:checked)";
  const FIELDS = "input:not([type=hidden]), select, textarea";

  const items = () => [...list.querySelectorAll(".item:not([hidden])")];
  const box = (item) => item.querySelector("[name=selected]");
  const selected = () => items().filter((item) => box(item)?.checked);
  let current;
  let sending = Promise.resolve();
  let unanswered = 0;

  function moveTo(item, { scroll = true } = {}) {
    current?.classList.remove("is-current");
    current = item;
    item?.classList.add("is-current");
    if (item && scroll) {
      item.focus({ preventScroll: true });
      item.scrollIntoView({ block: "nearest" });
    }
  }

  function step(by) {
    moveTo(items()[items().indexOf(current) + by] ?? current);
  }

  function select(chosen, checked) {
    for (const each of chosen.map(box).filter(Boolean)) each.checked = checked;
    bulk.hidden = !selected().length;
    bulk.querySelector("output").value = selected().length;
  }

  function selectAll() {
    select(items(), selected().length < items().length);
  }

  function showEdits(item, isShown) {
    const edits = item.querySelector(".edits");
    edits.disabled = !isShown;
    if (edits.disabled) return moveTo(item);
    edits.querySelector(FIELDS).focus();
    edits.querySelector("input")?.select();
  }

  /* Whether one of its fields or buttons has the focus. */
  const isInUse = (item) => item !== document.activeElement && item.contains(document.activeElement);

  /* The server's version of an item, with what the person has typed or chosen in it. */
  function renewed(item) {
    const shown = document.getElementById(item.id);
    if (!shown?.matches(WAS_WORKED_ON)) return item;
    for (const field of shown.querySelectorAll(FIELDS)) {
      const twin = item.querySelector(`[name="${field.name}"]`);
      if (twin) Object.assign(twin, { value: field.value, checked: field.checked });
    }
    item.classList.add("is-touched");
    if (shown.querySelector(".edits:enabled")) item.querySelector(".edits").disabled = false;
    return item;
  }

  /* Take the server's items. One that is in use is never replaced or moved, which would end the
     typing, and one that was typed in stays even if the server no longer lists it. */
  function reconcile(fresh) {
    const listed = [...fresh.querySelectorAll("#items .item")];
    const inUse = items().find(isInUse);
    const wanted = listed.map((item) => (item.id === inUse?.id ? inUse : renewed(item)));
    items().forEach((item, index) => {
      const isListed = listed.some(({ id }) => id === item.id);
      if (!isListed && (item === inUse || item.matches(".is-touched"))) wanted.splice(index, 0, item);
    });
    const hadFocus = current === document.activeElement;
    for (const item of [...list.children]) if (item !== inUse) item.remove();
    const place = wanted.indexOf(inUse);
    list.prepend(...wanted.slice(0, Math.max(place, 0)));
    list.append(...wanted.slice(place + 1));
    moveTo(wanted.find((item) => item.id === current?.id) ?? wanted[0], { scroll: hadFocus });
    select([], false);
  }

  function send(url, body, onFailure) {
    unanswered += 1;
    sending = sending.then(async () => {
      try {
        const fresh = await prism.renew(url, { method: "POST", body });
        // An earlier answer still lists the items that were decided since.
        if (unanswered === 1) reconcile(fresh);
        if (fresh.querySelector(".toast.error")) onFailure?.();
      } catch (error) {
        list.querySelectorAll(".item").forEach((item) => (item.hidden = false));
        moveTo(current ?? items()[0], { scroll: !prism.isTyping(document.activeElement) });
        onFailure?.();
        prism.complain(`That may not have been saved: ${error.message} Try it again.`);
      } finally {
        unanswered -= 1;
      }
    });
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const item = event.submitter.closest(".item");
    const missing = item?.querySelector(`[data-needed-by="${event.submitter.value.split(":")[0]}"]`);
    if (missing && !missing.value) return missing.focus();
    const leaving = item ? [item] : selected();
    send(location.href, new FormData(form, event.submitter));
    const position = items().indexOf(leaving[0]);
    leaving.forEach((each) => (each.hidden = true));
    select(leaving, false);
    moveTo(items()[position] ?? items().at(-1));
  });

  const capture = document.getElementById("capture");
  capture?.addEventListener("submit", (event) => {
    event.preventDefault();
    const body = new FormData(capture);
    const field = capture.querySelector("textarea");
    // A refused text goes back in above the next one, and the caret stays where it is.
    send(capture.action, body, () => field.setRangeText(body.get("text") + (field.value && "\n"), 0, 0));
    capture.reset();
  });

  form.addEventListener("input", (event) => {
    if (prism.isTyping(event.target)) event.target.closest(".item").classList.add("is-touched");
    select([], false);
  });

  form.addEventListener("click", (event) => {
    const item = event.target.closest(".item");
    // A click opens or closes the fields. The key only opens them, since typing follows it.
    if (event.target.closest("[data-edit]")) showEdits(item, !event.detail || item.querySelector(".edits").disabled);
    if (event.target.closest("[data-select-all]")) selectAll();
    // The second half of a double click would land on the item that has just come up.
    if (event.detail > 1 && event.target.closest("[name=decision]")) event.preventDefault();
  });

  list.addEventListener("focusin", (event) => moveTo(event.target.closest(".item"), { scroll: false }));
  window.addEventListener("beforeunload", (event) => unanswered && event.preventDefault());

  /* Each field names the one decision that it belongs to. A reason must be given first. */
  function decideFrom(field, item) {
    if (!field.value.trim() && !field.closest(".edits")) return;
    item.querySelector(`[name=decision][value^="${field.dataset.enter}:"]`)?.click();
  }

  function keyInField({ key, target, shiftKey }) {
    const item = target.closest(".item");
    if (key === "Enter" && shiftKey && target.matches("textarea")) return false;
    if (key === "Enter" && target.form === capture) capture.requestSubmit();
    else if (key === "Enter" && item) decideFrom(target, item);
    else if (key === "Escape" && item) target.closest(".edits") ? showEdits(item, false) : moveTo(item);
    else return false;
    return true;
  }

  const moves = {
    j: () => step(1),
    k: () => step(-1),
    x: () => current && select([current], !box(current)?.checked),
    a: selectAll,
    Escape: () => select(items(), false),
  };

  prism.keyHandlers.push((event) => {
    if (prism.isTyping(event.target)) return keyInField(event);
    if (event.ctrlKey || event.metaKey) return false;
    if (Object.hasOwn(moves, event.key)) {
      moves[event.key]();
      return true;
    }
    // A key that is held down decides once.
    if (event.repeat) return false;
    const scopes = [!bulk.hidden && bulk, current, capture].filter(Boolean);
    return scopes.some((scope) => prism.press(scope, event.key));
  });

  moveTo(items()[0], { scroll: false });
});
