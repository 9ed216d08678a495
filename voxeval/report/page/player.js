// Plays the recording's local audio file, if it has one, and moves the timeline's playhead.

class Player {
  constructor(audio, timeline) {
    Object.assign(this, { audio, timeline, stopAt: Infinity });
    for (const event of ["play", "seeked"]) audio.addEventListener(event, () => this.follow());
    audio.addEventListener("timeupdate", () => {
      if (audio.currentTime < this.stopAt) return;
      this.stopAt = Infinity; // so that the play button carries on from here
      audio.pause();
    });
    audio.addEventListener("error", () => {
      const why = "it is missing, or in a format that this browser lacks";
      byId("sound-note").textContent = `Cannot play ${audio.src}: ${why}.`;
    });
  }

  load(source) {
    this.audio.pause();
    this.stopAt = Infinity;
    byId("sound").hidden = !source;
    byId("sound-note").textContent = "Click the timeline or a listed place to hear it.";
    if (source) this.audio.src = source;
    else this.audio.removeAttribute("src");
  }

  play(start, end = Infinity) {
    if (!this.audio.src) return;
    this.stopAt = end;
    this.audio.currentTime = this.timeline.playhead = Math.max(0, start);
    // A bad file is reported by the error event, and a play cut short by another is no fault.
    this.audio.play().catch(() => {});
  }

  follow() {
    const { audio, timeline } = this;
    cancelAnimationFrame(this.frame);
    if (!audio.src) return;
    const edge = timeline.start + timeline.length;
    // The view turns the page with the playhead, unless the user has moved it elsewhere.
    const isLeaving = (timeline.playhead ?? Infinity) <= edge && audio.currentTime > edge;
    timeline.playhead = audio.currentTime;
    timeline.pan(isLeaving ? audio.currentTime - timeline.start : 0);
    if (!audio.paused) this.frame = requestAnimationFrame(() => this.follow());
  }
}
