// The dialog in which classes are renamed, merged and removed.

import { $, element } from "../dom.js";
import { ask, decided } from "./shell.js";

/** `changed` is called after each change, and resolves to the classes as they are then. */
export function editClasses(classes, changed) {
  const rename = async (old, name) => {
    try {
      decided((await ask("rename", { old, new: name })).version);
      const done = name === null ? "removed" : `${classes.includes(name) ? "merged into" : "renamed to"} ${name}`;
      $("renaming").textContent = `${old} is ${done}. Undo takes that back.`;
      show((classes = await changed()));
      $("class-list").querySelector("input")?.focus();
    } catch (error) {
      $("renaming").textContent = `Nothing was changed. ${error.message}`;
    }
  };
  const lineFor = (old) => {
    const name = element("input", { value: old, dir: "auto", ariaLabel: `The name of ${old}` });
    const save = element("button", { disabled: true }, "Rename");
    const remove = element("button", { type: "button", onclick: () => rename(old, null) }, "Remove");
    name.setAttribute("list", "class-names");
    name.oninput = () => {
      const typed = name.value.trim();
      save.disabled = !typed || typed === old;
      save.textContent = classes.some((each) => each !== old && each.toLowerCase() === typed.toLowerCase()) ? "Merge" : "Rename";
    };
    const onsubmit = (event) => {
      event.preventDefault();
      rename(old, name.value.trim());
    };
    return element("li", {}, element("form", { onsubmit }, name, save, remove));
  };
  const show = (names) => {
    $("class-list").replaceChildren(...names.map(lineFor));
    $("class-names").replaceChildren(...names.map((name) => new Option(name)));
  };
  $("renaming").textContent = "";
  show(classes);
  $("class-editor").showModal();
}
