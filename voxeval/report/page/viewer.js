// Shows the overview, or the recording that the address names: #run/recording[/start/end].

function placesPanel({ title, items }, jump) {
  const lines = items.map(([start, end, seconds, kind, text]) =>
    make("li", {}, make("button", { type: "button", onclick: () => jump(start, end) },
      make("time", {}, `${clock(start)} – ${clock(end)}`),
      legendKey(kind, text),
      make("span", { className: "quiet" }, `${seconds.toFixed(1)} s`))));
  const list = make("ol", { className: "places card" }, ...lines);
  return panel(title, lines.length ? list : make("p", {}, "None found."));
}

function panelsOf({ picture, places, findings }, jump) {
  const panels = places.map((each) => placesPanel(each, jump));
  panels.push(picture.speakers ? confusionPanel(picture) : histogramPanel(picture));
  if (picture.transcript) panels.push(transcriptPanel(picture.transcript, jump));
  const notes = findings.map((text) => make("li", {}, text));
  if (notes.length) panels.push(wide(panel("Findings and notes", make("ul", {}, ...notes))));
  return panels;
}

class Viewer {
  constructor(runs) {
    Object.assign(this, { runs, run: null, index: null });
    this.timeline = new Timeline(byId("timeline"), (time) => this.player.play(time));
    this.player = new Player(byId("audio"), this.timeline);
    filled(byId("run"), runs.map(({ name }) => make("option", {}, name)));
    byId("run").onchange = ({ target: { selectedIndex: run } }) => {
      this.go(run, Math.max(0, runs[run].ids.indexOf(this.id)));
    };
    byId("recording").onchange = ({ target }) => this.go(this.run, target.selectedIndex);
    byId("previous").onclick = () => this.step(-1);
    byId("next").onclick = () => this.step(1);
    byId("zoom-in").onclick = () => this.timeline.zoom(2);
    byId("zoom-out").onclick = () => this.timeline.zoom(0.5);
    byId("zoom-all").onclick = () => this.timeline.showAll();
    addEventListener("hashchange", () => this.route(true));
    this.route(false);
  }

  go(run, index) {
    location.hash = `${run}/${index}`;
  }

  step(by) {
    const count = this.runs[this.run].ids.length;
    this.go(this.run, (this.index + by + count) % count);
  }

  route(mayPlay) {
    const [run, index, start, end] = location.hash.slice(1).split("/").map(Number);
    const data = byId(`data-${run}-${index}`);
    const wasInOverview = !byId("overview").hidden;
    // The way back leads to the link that was followed.
    if (wasInOverview) this.origin = { top: scrollY, link: document.activeElement };
    byId("overview").hidden = Boolean(data);
    byId("viewer").hidden = !data;
    byId("to-overview").ariaCurrent = data ? null : "page";
    byId("to-viewer").ariaCurrent = data ? "page" : null;
    if (!data) {
      this.player.audio.pause();
      if (wasInOverview) return;
      this.origin.link.focus({ preventScroll: true });
      scrollTo(0, this.origin.top);
      return;
    }
    this.open(run, index, JSON.parse(data.textContent), !wasInOverview);
    if (wasInOverview) {
      scrollTo(0, 0);
      byId("name").focus();
    }
    if (end >= start) this.jump(start, end, mayPlay);
  }

  open(run, index, recording, mayKeepView) {
    const { timeline } = this;
    const { ids } = this.runs[run];
    // Another system on the same recording keeps the zoom, so that the two can be compared.
    const keepsView = mayKeepView && ids[index] === this.id;
    const { start, length, selection } = timeline;
    if (run !== this.run) {
      byId("recording").replaceChildren();
      filled(byId("recording"), ids.map((id) => make("option", {}, id)));
    }
    Object.assign(this, { run, index, id: ids[index] });
    byId("run").selectedIndex = run;
    byId("recording").selectedIndex = index;
    byId("to-viewer").hash = `${run}/${index}`;
    byId("name").textContent = this.id;
    byId("scores").replaceChildren(...recording.scores.map(([title, value]) =>
      make("div", {}, make("dt", {}, title), make("dd", {}, value))));
    byId("panels").replaceChildren(...panelsOf(recording, (from, to) => this.jump(from, to)));

    const { picture } = recording;
    const scene = picture.speakers ? lanesScene(picture) : boundariesScene(picture);
    byId("legend").replaceChildren(...scene.legend.map((key) => legendKey(...key)));
    this.player.load(picture.audio);
    timeline.load(scene);
    if (keepsView) {
      timeline.selection = selection;
      timeline.show(start, start + length);
    }
  }

  jump(start, end, mayPlay = true) {
    this.timeline.select(start, end);
    byId("stage").scrollIntoView({ block: "nearest" });
    if (mayPlay) this.player.play(start, end);
  }
}

if (byId("viewer")) new Viewer(JSON.parse(byId("runs").textContent));
