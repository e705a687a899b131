// The exam, and the table of attempts.

const MOST_LISTED = 1000; // rows of the exam
const LARGE_DROP = 0.15; // a fall in accuracy that gets the full colour

/** The errors are kept for each class against the rest, so another positive class needs no new exam. */
function takeExam({ root, state }) {
  const [learnt, answers] = [answersOf(root, data.learning), answersOf(root, data.examined)];
  const accuracy = (some) => [...some].filter(([row, answer]) => truths[row] === answer).length / some.size;
  const wrong = data.examined.filter((row) => answers.get(row) !== truths[row]);
  return {
    leaves: root.leaves,
    learnt: accuracy(learnt),
    exam: accuracy(answers),
    missed: countsOf(wrong),
    falseAlarms: classes.map((_, position) => wrong.filter((row) => answers.get(row) === position).length),
    caution: state.isCautious && { positive: state.positive, share: state.share },
  };
}

/** A cautious attempt says so on a line of its own, which leaves the columns their room on a phone. */
function attemptRows({ leaves, learnt, exam, missed, falseAlarms, caution }, number, positive, isBest) {
  const cautious = caution && { name: classes[caution.positive].name, share: caution.share };
  const cells = (...texts) => texts.map((text) => html("td", {}, text));
  const shade = `--share:${clamp((learnt - exam) / LARGE_DROP, 0, 1)}`;
  const figures = html(
    "tr",
    { class: isBest && "best" },
    html("th", { scope: "row" }, whole(number)),
    cells(whole(leaves), percent(learnt, 1), percent(exam, 1)),
    html("td", { class: "drop", style: shade }, (100 * (learnt - exam)).toFixed(1)),
    cells(whole(missed[positive]), whole(falseAlarms[positive])),
  );
  const note = caution && html("td", { colspan: 7 }, say("cautious: {name} from {share}%", cautious));
  return [figures, caution && html("tr", { class: "cautious" }, note)];
}

/** Cautious attempts give up accuracy on purpose, so they would hide the effect of the tree's size. */
function attemptsChart(container, attempts) {
  const plain = attempts.filter(({ caution }) => !caution);
  const bySize = [...new Map(plain.map((each) => [each.leaves, each])).values()].sort((a, b) => a.leaves - b.leaves);
  if (bySize.length < 2) return setChildren(container);
  const [low, high] = extent(bySize.flatMap(({ learnt, exam }) => [learnt, exam]));
  const most = bySize.at(-1).leaves;
  lineChart(container, {
    across: {
      title: say("Leaves"),
      low: 0,
      high: most * 1.05,
      ticks: (room) => roundTicks(0, most, Math.min(room, most)),
    },
    up: { title: say("Accuracy"), low: low - 0.02, high: Math.min(high + 0.02, 1.001), text: shareText },
    xs: bySize.map(({ leaves }) => leaves),
    lines: [
      { name: say("Exam"), ys: bySize.map(({ exam }) => exam) },
      { name: say("Training"), ys: bySize.map(({ learnt }) => learnt) },
    ],
    hasDots: true,
  });
  const meaning = say("The chart shows the last attempt with each number of leaves. Cautious attempts are left out.");
  container.append(html("p", { class: "note" }, meaning));
}

function answersTable({ root, nodes }) {
  const asked = [...features.keys()].filter((at) =>
    [...nodes.values()].some(({ question }) => question?.feature === at),
  );
  const answers = answersOf(root, data.examined);
  const cell = (feature, row) => {
    const { readings, categories } = features[feature];
    return Number.isNaN(readings[row]) ? say("missing") : (categories[readings[row]]?.name ?? String(readings[row]));
  };
  const line = (tag, texts, attributes) =>
    html(
      "tr",
      attributes,
      texts.map((text) => html(tag, {}, named(text))),
    );
  const rows = data.examined.slice(0, MOST_LISTED).map((row) => {
    const said = [truths[row], answers.get(row)].map((position) => classes[position].name);
    return line("td", [...asked.map((at) => cell(at, row)), ...said], { class: said[0] !== said[1] && "wrong" });
  });
  const titles = [...asked.map((at) => features[at].name), say("True class"), say("Predicted class")];
  const isCut = rows.length < data.examined.length;
  const caption = isCut && html("caption", {}, say("The first {rows} rows", { rows: whole(rows.length) }));
  return html("table", {}, caption, html("thead", {}, line("th", titles)), html("tbody", {}, rows));
}

function showExam(work) {
  const [details, chart] = [byId("answers"), byId("attempts-chart")];
  const listAnswers = () =>
    setChildren(details.lastElementChild, details.open && !details.hidden && answersTable(work));
  details.addEventListener("toggle", listAnswers);
  onPress("examine", () => work.change({ attempts: [...work.state.attempts, takeExam(work)], isExamined: true }));
  onPress(
    "forget",
    () => confirm(say("Clear the table of attempts?")) && work.change({ attempts: [], isExamined: false }),
  );
  work.follow(["attempts", "positive"], () => {
    const { attempts, positive } = work.state;
    const best = firstHighest(attempts.map(({ exam }) => exam));
    byId("results").hidden = byId("forget").hidden = !attempts.length;
    setChildren(
      byId("attempts").tBodies[0],
      attempts.flatMap((each, i) => attemptRows(each, i + 1, positive, i === best)),
    );
    const name = classes[positive].name;
    setChildren(
      byId("errors-meaning"),
      say("The best exam is in bold. The drop is the training accuracy minus the exam accuracy."),
      " ",
      phrase("A false negative is a row of “{name}” that the tree missed.", { name: named(name) }),
      " ",
      phrase("A false positive is another row that it called “{name}”.", { name: named(name) }),
    );
    attemptsChart(chart, attempts);
  });
  work.follow(["attempts", "nodes"], () => {
    const { attempts, isExamined } = work.state;
    const rows = data.examined.length;
    const right = isExamined && { right: whole(Math.round(attempts.at(-1).exam * rows)), rows: whole(rows) };
    byId("mark").textContent = right ? say("This tree got {right} of {rows} right.", right) : "";
    details.hidden = !isExamined;
    allow("examine", !isExamined);
    listAnswers();
  });
  onWidth(byId("exam"), () => attemptsChart(chart, work.state.attempts));
}
