// What is wrong with the layout of the page, and of each of its dialogs and menus, as a list of sentences.
() => {
  const width = document.documentElement.clientWidth;
  const box = (element) => element.getBoundingClientRect();
  const name = (element) => `${element.localName}.${element.className} "${element.textContent.trim().replace(/\s+/g, " ").slice(0, 40)}"`;

  function faultsOf(root) {
    const shown = (selector) => [...root.querySelectorAll(selector)].filter((each) => each.checkVisibility() && !each.closest(".unseen, .skip"));
    const faults = [];

    if (document.documentElement.scrollWidth > width) faults.push("The page scrolls sideways");
    if (root !== document.body && root.scrollWidth > root.clientWidth) faults.push(`${name(root)} scrolls sideways`);

    // Panels clip their content, so what sticks out of one makes no scroll bar. It is simply lost.
    function isCutOff(element) {
      const { left, right } = box(element);
      for (let parent = element.parentElement; root.contains(parent); parent = parent.parentElement) {
        const { overflowX, textOverflow } = getComputedStyle(parent);
        if (textOverflow === "ellipsis" || (overflowX === "auto" && parent.contains(element.closest("table, pre")))) return false;
        if (overflowX !== "visible" && (left < box(parent).left - 1 || right > box(parent).right + 1)) return true;
      }
      return left < -1 || right > width + 1;
    }
    for (const each of shown("h1, h2, h3, p, dt, dd, label, a, button, input, select, textarea, table, figure, .chip, .suggestions")) {
      if (box(each).width && isCutOff(each)) faults.push(`${name(each)} is cut off`);
    }

    for (const each of shown("h1, h2, h3, p, td, dd")) {
      const style = getComputedStyle(each);
      const text = document.createRange();
      text.selectNodeContents(each);
      const size = parseFloat(style.fontSize);
      const lines = text.getBoundingClientRect().height / parseFloat(style.lineHeight);
      if (lines > 2.5 && box(each).width < 7 * size) faults.push(`${name(each)} is squeezed`);
    }

    // A bar that sticks to the window's edge covers the page on purpose, and scrolls out of the way.
    const parts = shown(".top, .panel, .pane, .notice, .tiles > *, .heading > *, .panel > header > *").filter((each) => !each.closest(".decide, .save"));
    for (const [place, one] of parts.entries()) {
      for (const other of parts.slice(place + 1).filter((each) => !one.contains(each))) {
        const [a, b] = [box(one), box(other)];
        const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
        const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
        if (across > 1 && down > 1) faults.push(`${name(one)} overlaps ${name(other)}`);
      }
    }
    return faults;
  }

  function faultsOfLayer(layer) {
    if (layer.popover) layer.showPopover();
    else layer.showModal();
    const faults = faultsOf(layer);
    if (layer.popover) layer.hidePopover();
    else layer.close();
    return faults;
  }

  return [...faultsOf(document.body), ...[...document.querySelectorAll("dialog, [popover]")].flatMap(faultsOfLayer)];
}
