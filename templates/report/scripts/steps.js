// The reading's path through the tree, in words.

const MOST_STEPS = 30;

function showSteps(model, tree, path, reading) {
  const skipped = Math.max(0, path.length - 1 - MOST_STEPS);
  const steps = path.slice(skipped, -1).map((node, i) => {
    const index = tree.feature[node];
    return html(
      "li",
      {},
      phrase("{feature} {test}? ", { feature: named(model.features[index].name), test: tree.words.test[node] }),
      html("b", {}, path[skipped + i + 1] === tree.left[node] ? say("Yes") : say("No")),
      html("span", { class: "quiet" }, phrase(", it is {reading}", { reading: named(reading.text(index)) })),
    );
  });
  const [answer, detail] = [tree.words.answer[path.at(-1)], tree.words.detail[path.at(-1)]];
  const so = phrase("Answer: {answer}", { answer: html("b", {}, named(answer)) });
  const leaf = path.length > 0 && html("li", { class: "end" }, so, detail && ` (${detail})`);
  byId("steps").start = skipped + 1;
  setChildren(byId("steps"), steps, leaf);
}
