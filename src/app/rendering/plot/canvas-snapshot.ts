const IDLE_DELAY_MS = 2_000;

/**
 * Once a canvas has stopped changing, hides it and sets its image as its parent's background. Each visible canvas is a
 * compositor layer with a cost in every frame, even if unchanged, whereas a background is painted once.
 */
export class CanvasSnapshot {
  private timer: ReturnType<typeof setTimeout> | undefined;
  private image: HTMLImageElement | undefined;

  constructor(private readonly canvas: HTMLCanvasElement) {}

  /** Call after each draw: shows the canvas itself and restarts the idle timer. */
  handleDraw(): void {
    this.release();
    // The random delay spreads the snapshots of charts that were drawn together over several frames.
    this.timer = setTimeout(() => this.takeSnapshot(), IDLE_DELAY_MS + Math.random() * IDLE_DELAY_MS);
  }

  release(): void {
    clearTimeout(this.timer);
    if (!this.image) return;
    this.setBackground('');
    URL.revokeObjectURL(this.image.src);
    this.image = undefined;
  }

  /** The image is loaded before the canvas is hidden, so that the axes do not flicker. */
  private takeSnapshot(): void {
    const image = new Image();
    this.image = image;
    image.onload = () => image === this.image && this.setBackground(`url("${image.src}") 0 0 / 100% 100%`);
    this.canvas.toBlob((blob) => {
      if (blob && image === this.image) image.src = URL.createObjectURL(blob);
    });
  }

  private setBackground(background: string): void {
    this.canvas.parentElement!.style.background = background;
    this.canvas.classList.toggle('plot-snapshot-source', background !== '');
  }
}
