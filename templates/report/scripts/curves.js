// The two charts that need data: the score against depth, and the two kinds of error against the share.

function showDepths({ depths, training, validation, measure, isShare, current }) {
  const [low, high] = extent([...training, ...validation]);
  const margin = (high - low) / 10 || 0.05;
  const last = Math.max(depths.at(-1), 2);
  const chart = {
    across: {
      title: say("Maximum depth"),
      low: 0,
      high: last + 0.5,
      ticks: (most) => roundTicks(0, last, Math.min(most, last)),
    },
    up: {
      title: measure,
      low: low - margin,
      high: Math.min(high + margin, 1.001),
      text: isShare ? shareText : undefined,
    },
    xs: depths,
    lines: [
      { name: say("Validation rows"), ys: validation },
      { name: say("Training rows"), ys: training },
    ],
    marker: current <= last && { at: current, text: say("this model") },
    hasDots: true,
  };
  onWidth(byId("depth-chart"), () => lineChart(byId("depth-chart"), chart));
}

function showErrors({ classes, start, share }) {
  const [choice, slider, container] = [byId("errors-class"), byId("errors-share"), byId("errors-chart")];
  setChildren(choice, options(classes.map(({ name }) => name)));
  [choice.value, slider.value] = [start, share];
  const draw = () => {
    const { name, positives, negatives, missed, falseAlarms } = classes[choice.value];
    const at = slider.valueAsNumber;
    const rates = (counts, total) => counts.map((count) => (100 * count) / total);
    const text = (value) => `${value}%`;
    lineChart(container, {
      across: { title: say("Decision threshold"), low: 0, high: 100, text },
      up: { title: say("Error rate"), low: 0, high: 100, text },
      xs: [...missed.keys()],
      lines: [
        { name: say("False negatives"), ys: rates(missed, positives) },
        { name: say("False positives"), ys: rates(falseAlarms, negatives) },
      ],
      marker: { at, text: text(at) },
    });
    const [misses, alarms] = [missed, falseAlarms].map((counts) => html("b", {}, whole(counts[at])));
    const totals = { positives: count(positives, "row", "rows"), negatives: whole(negatives) };
    const values = { name: named(name), share: text(at), misses, alarms, ...totals };
    setChildren(
      byId("errors-result"),
      phrase(
        "With a threshold of {share} for “{name}”, the model misses {misses} of that class's {positives}, and wrongly flags {alarms} of the other {negatives}.",
        values,
      ),
    );
  };
  guarded(slider);
  for (const input of [choice, slider]) input.addEventListener("input", draw);
  onWidth(container, draw);
}
