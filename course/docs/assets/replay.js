// Draws a replay from the data that looplab/site/replay.py records.
// Recorded text only ever enters the page as text nodes.
(() => {
  const PATHS = { runner: "The runner", by_hand: "By hand" };
  const LEGEND = "A column is a request, and a brick is a message. Faded bricks were sent before.";
  const LANES_LEGEND = "A row is a conversation, and a bar is a call, from its request to its reply.";
  // The data leaves out what is empty.
  const EMPTY = { call: 0, note: "", cards: [], earlier: [], settings: [], raw: [], in_flight: [] };

  function make(tag, attributes, ...children) {
    const element = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children.filter(Boolean));
    return element;
  }

  const div = (name, ...children) => make("div", { class: `replay-${name}` }, ...children);
  const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

  function note(sentence) {
    const pieces = sentence.split("`").map((piece, n) => (n % 2 ? make("code", {}, piece) : piece));
    return div("note", ...pieces);
  }

  // A long text is cut short until it is asked for, so that it cannot hide what follows it.
  function excerpt(text, whole) {
    const opening = [...text].slice(0, 200).join("").split("\n").slice(0, 6).join("\n");
    if (whole || text.length - opening.length < 60) return div("text", text);
    const more = make("button", { type: "button", class: "replay-more" }, "Show all");
    const words = make("span", {}, `${opening}… `);
    more.addEventListener("click", () => {
      const opens = more.textContent === "Show all";
      words.textContent = opens ? `${text} ` : `${opening}… `;
      more.textContent = opens ? "Show less" : "Show all";
    });
    return div("text", words, more);
  }

  const partsOf = (cards) => cards.flatMap(({ role, parts }) => parts.map((part) => key(role, part)));
  // The wording of an error is free.
  const key = (role, [label, text, failed]) => JSON.stringify([role, label, failed || text]);

  // `others` holds the parts of the step beside this one. A part that it lacks is marked.
  function card({ role, parts }, others) {
    const rows = parts.map((part) => {
      const at = others?.indexOf(key(role, part));
      const row = div("part", div("label", part[0]), excerpt(part[1], at < 0 && part[1].length < 900));
      if (at >= 0) others.splice(at, 1);
      row.classList.toggle("unlike", at < 0);
      row.classList.toggle("failed", Boolean(part[2]));
      return row;
    });
    return make("div", { class: "replay-card", "data-role": role }, div("role", role), ...rows);
  }

  function folded(summary, cards) {
    if (cards.length === 0) return null;
    const details = make("details", {}, make("summary", {}, summary), ...cards);
    details.open = Boolean(details.querySelector(".unlike"));
    return details;
  }

  function rawEvents(parts) {
    const rows = parts.map(([label, text]) =>
      make("div", { class: label === "shows" ? "shows" : "" }, make("b", {}, label), " ", text),
    );
    const attributes = { class: "replay-raw", tabindex: 0, role: "group", "aria-label": "Raw events" };
    return rows.length > 0 && make("div", attributes, ...rows);
  }

  function stepView(step, other, several) {
    if (!step) return [div("absent", "This path has no such step.")];
    const others = other && partsOf([...other.settings, ...other.earlier, ...other.cards]);
    const drawn = (cards) => cards.map((each) => card(each, others));
    const facts = [
      several && step.conversation && `Conversation ${step.conversation}`,
      step.in_flight.length > 0 && `in flight: ${step.in_flight.map((n) => `call ${n}`).join(", ")}`,
      step.line && `line ${step.line} of your module`,
    ].filter(Boolean);
    return [
      div("heading", step.heading),
      facts.length > 0 && div("facts", facts.join(" · ")),
      step.kind === "remark" ? div("remark", excerpt(step.note)) : note(step.note),
      folded("Model, system prompt and tools", drawn(step.settings)),
      folded(`${count(step.earlier.length, "message")} sent again`, drawn(step.earlier)),
      rawEvents(step.raw),
      ...drawn(step.cards),
    ].filter(Boolean);
  }

  // Where calls overlap: a row for each conversation, with a bar for each call.
  function laneChart(rows, path, go, calls) {
    const bars = calls.map(({ call, lane, from, to }) => {
      const bar = div("bar", String(call));
      bar.title = `Request ${call}`;
      bar.style.gridArea = `${lane} / ${from + 1} / auto / ${to + 2}`;
      const sends = (row) => row[path]?.call === call && row[path].kind === "request";
      bar.addEventListener("click", () => go(rows.findIndex(sends)));
      return { bar, call, from, to };
    });
    const label = `The most calls in flight at once: ${mostAtOnce(calls)}`;
    const attributes = { class: "replay-lanes", role: "img", "aria-label": label };
    // By this path's own clock, since the rows follow the order of the hand-written one.
    const mark = (now) => {
      const step = rows.slice(0, now + 1).findLast((row) => row[path])?.[path];
      const own = bars.find(({ call }) => call === step?.call);
      const tick = step?.kind === "result" ? Infinity : step?.kind === "request" ? own?.from : own?.to;
      for (const { bar, from, to } of bars) {
        bar.dataset.when = to < tick ? "earlier" : from <= tick ? "now" : "later";
      }
    };
    return { element: make("div", attributes, ...bars.map(({ bar }) => bar)), mark, tallest: 1 };
  }

  function mostAtOnce(calls) {
    const during = (tick) => calls.filter(({ from, to }) => from <= tick && tick < to).length;
    return Math.max(0, ...calls.map(({ from }) => during(from)));
  }

  // A column for each request, with a brick for each message that it holds.
  function contextChart(rows, path, go) {
    const columns = rows.flatMap((row, at) => {
      const step = row[path];
      if (step?.kind !== "request") return [];
      const bricks = [...step.earlier, ...step.cards].map(({ role }, n) =>
        make("i", { "data-role": role, class: n < step.earlier.length ? "again" : "" }),
      );
      const title = `Request ${step.call}: ${count(bricks.length, "message")}`;
      const column = div("column", div("bricks", ...bricks), String(bricks.length));
      column.title = title;
      column.classList.toggle("fresh", step.earlier.length === 0);
      column.addEventListener("click", () => go(at));
      return [{ column, at, call: step.call, size: bricks.length }];
    });
    columns.sort((a, b) => a.call - b.call);
    const sizes = `Messages in each request: ${columns.map(({ size }) => size).join(", ")}`;
    const attributes = { class: "replay-chart", role: "img", "aria-label": sizes };
    const element = make("div", attributes, ...columns.map(({ column }) => column));
    element.style.setProperty("--columns", columns.length);
    const mark = (now) => {
      const latest = Math.max(...columns.map(({ at }) => at).filter((at) => at <= now));
      for (const { column, at } of columns) {
        column.dataset.when = at > now ? "later" : at === latest ? "now" : "earlier";
      }
    };
    return { element, mark, tallest: Math.max(1, ...columns.map(({ size }) => size)) };
  }

  function verdict(row) {
    if (row.same) return "The same on both paths";
    if (row.runner && row.by_hand) return row.differs === false ? "A note on each path" : "The paths differ";
    return row.runner ? "Only on the runner" : "Only by hand";
  }

  function mount(root) {
    const { title, rule, rows, start, lanes } = JSON.parse(root.querySelector("script").textContent);
    for (const row of rows) for (const path in PATHS) row[path] &&= { ...EMPTY, ...row[path] };
    const overlaps = Object.values(lanes ?? {}).some((calls) => mostAtOnce(calls) > 1);
    const several = rows.some((row) => row.by_hand?.conversation > 1);
    const last = rows.length - 1;
    const back = make("button", { type: "button" }, "Back");
    const next = make("button", { type: "button", class: "replay-next" }, "Next");
    const slider = make("input", { type: "range", min: 0, max: last, "aria-label": "Step" });
    const status = make("div", { class: "replay-status", role: "status" });
    const sides = Object.entries(PATHS).map(([path, name]) => ({
      path,
      name,
      chart: overlaps ? laneChart(rows, path, go, lanes[path]) : contextChart(rows, path, go),
      panel: make("div", { class: "replay-panel", role: "group", "aria-label": name }),
    }));
    let now = 0;

    function go(to) {
      now = Math.min(last, Math.max(0, to));
      const row = rows[now];
      const place = `Step ${now + 1} of ${rows.length}`;
      slider.value = now;
      slider.setAttribute("aria-valuetext", `${place}: ${(row.by_hand ?? row.runner).heading}`);
      // Not `disabled`, which would throw the keyboard's focus out of the replay.
      back.setAttribute("aria-disabled", now === 0);
      next.setAttribute("aria-disabled", now === last);
      root.dataset.same = row.same;
      root.dataset.mistake = now === start;
      const words = now === start && !row.same ? "The first difference" : verdict(row);
      status.replaceChildren(make("span", {}, place), " ", div("verdict", words));
      for (const { path, chart, panel } of sides) {
        chart.mark(now);
        const other = !row.same && row[path === "runner" ? "by_hand" : "runner"];
        panel.replaceChildren(...stepView(row[path], other || undefined, several));
      }
    }

    back.addEventListener("click", () => go(now - 1));
    next.addEventListener("click", () => go(now + 1));
    slider.addEventListener("input", () => go(Number(slider.value)));
    root.addEventListener("keydown", (event) => {
      const to = { ArrowLeft: now - 1, ArrowRight: now + 1, Home: 0, End: last }[event.key];
      if (to === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      // What has the focus may be about to be replaced.
      if (event.target.closest(".replay-panel")) slider.focus();
      go(to);
    });

    root.setAttribute("role", "region");
    root.setAttribute("aria-label", `Replay: ${title}`);
    root.tabIndex = -1;
    root.style.setProperty("--tallest", Math.max(...sides.map(({ chart }) => chart.tallest)));
    root.append(
      div("top", div("title", `Replay: ${title}`), note(rule)),
      div("controls", back, next, slider, status),
      div("charts", ...sides.map(({ name, chart }) => div("side", div("path", name), chart.element))),
      div("legend", overlaps ? LANES_LEGEND : LEGEND),
      div("panels", ...sides.map(({ panel }) => panel)),
    );
    go(start ?? 0);
  }

  document.querySelectorAll(".replay").forEach(mount);
})();
