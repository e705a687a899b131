// Where the boxes of a tree go: each split centred over its two sides, and the sides as close as they fit.

/** The nodes to draw, from `top` down and level by level, as {node, depth, parent, yes, no}. */
function visibleBoxes(tree, top, isOpen, mostLevels, mostBoxes) {
  const boxes = [{ node: top, depth: 0 }];
  for (const box of boxes) {
    const { node, depth } = box;
    if (tree.left[node] === LEAF || depth + 1 >= mostLevels || !isOpen(box, boxes.length + 2 <= mostBoxes)) continue;
    box.yes = { node: tree.left[node], depth: depth + 1, parent: box };
    box.no = { node: tree.right[node], depth: depth + 1, parent: box };
    boxes.push(box.yes, box.no);
  }
  return boxes;
}

/** Gives each box an `x`, in box widths from the left edge. */
function placeBoxes(boxes) {
  // A box's outline holds the leftmost and rightmost x at each level from it down, relative to its own x.
  for (const box of [...boxes].reverse()) {
    box.outline = [[0, 0]];
    if (!box.yes) continue;
    const [yes, no] = [box.yes.outline, box.no.outline];
    const overlaps = yes.slice(0, no.length).map(([, right], level) => right - no[level][0]);
    const half = (1 + Math.max(...overlaps)) / 2;
    box.spread = half;
    for (let level = 0; level < Math.max(yes.length, no.length); level++) {
      box.outline.push([
        yes[level] ? yes[level][0] - half : no[level][0] + half,
        no[level] ? no[level][1] + half : yes[level][1] - half,
      ]);
    }
  }
  boxes[0].x = -Math.min(...boxes[0].outline.map(([left]) => left));
  for (const box of boxes) {
    if (box.yes) [box.yes.x, box.no.x] = [box.x - box.spread, box.x + box.spread];
  }
}
