import type { RenderFrame, RenderStyle } from '../../rendering/frame-loop';
import { formatAge, formatReading, formatValue, readFrameValue } from '../../rendering/traces/reading';
import { createElement, setDataAttribute, setText } from '../../ui/dom';
import { DASH } from '../../ui/format';
import { getBit } from './lanes';
import type { PositionedLane } from './paint';

const MAX_STATE_LABELS = 60;
/** The approximate width of one character of a state label. */
const CHARACTER_WIDTH_REM = 0.56;

/** The text that overlays the lanes: each lane's name and current value, and the state names on its band. */
export class LaneLabels {
  private readonly headerList: HTMLElement;
  private readonly stateLabelLayer: HTMLElement;
  private valueElements: HTMLElement[] = [];

  constructor(surface: HTMLElement) {
    this.headerList = createElement('ul', 'lane-headers', surface);
    this.stateLabelLayer = createElement('div', 'lane-state-labels', surface);
    this.stateLabelLayer.ariaHidden = 'true';
  }

  setLanes(lanes: readonly PositionedLane[], { pixelRatio }: RenderStyle): void {
    this.headerList.replaceChildren();
    this.valueElements = lanes.map(({ label, bit, topPx, bandTopPx, bottomPx }) => {
      const header = createElement('li', '', this.headerList);
      const heightPx = (bit === undefined ? bandTopPx : bottomPx) - topPx;
      Object.assign(header.style, { top: `${topPx / pixelRatio}px`, height: `${heightPx / pixelRatio}px` });
      setText(createElement('span', 'lane-label', header), label);
      return createElement('span', 'lane-value', header);
    });
  }

  renderValues(lanes: readonly PositionedLane[], frame: RenderFrame): void {
    for (const [index, { trace, bit }] of lanes.entries()) {
      const reading = readFrameValue(trace, frame);
      const text =
        bit === undefined ? formatReading(trace, reading) : (['clear', 'set'][getBit(reading.value, bit)] ?? DASH);
      setDataAttribute(
        this.valueElements[index],
        'state',
        reading.state === 'fresh' && bit !== undefined ? text : reading.state,
      );
      setText(this.valueElements[index], reading.state === 'stale' ? `${text} · ${formatAge(reading.ageUs)}` : text);
    }
  }

  /** Labels each interval of constant state that is wide enough for its name. */
  renderStateLabels(
    lanes: readonly PositionedLane[],
    firstVisibleColumn: number,
    widthPx: number,
    { remPx, pixelRatio }: RenderStyle,
  ): void {
    const characterWidthPx = CHARACTER_WIDTH_REM * remPx * pixelRatio;
    let labelCount = 0;
    for (const { trace, states, bandTopPx, bottomPx } of lanes) {
      const endColumn = Math.min(states.length, firstVisibleColumn + widthPx);
      for (
        let startColumn = firstVisibleColumn, nextColumn = firstVisibleColumn + 1;
        startColumn < endColumn && labelCount < MAX_STATE_LABELS;
        startColumn = nextColumn++
      ) {
        while (nextColumn < endColumn && states[nextColumn] === states[startColumn]) nextColumn++;
        if (nextColumn - startColumn < 2 * characterWidthPx) continue;
        const text = formatValue(trace, states[startColumn]!);
        if (nextColumn - startColumn < (text.length + 1.5) * characterWidthPx) continue;
        const element =
          (this.stateLabelLayer.children[labelCount++] as HTMLElement | undefined) ??
          createElement('span', '', this.stateLabelLayer);
        element.style.transform = `translate(${(startColumn - firstVisibleColumn) / pixelRatio}px, ${Math.round((bandTopPx + bottomPx) / 2) / pixelRatio}px)`;
        setText(element, text);
      }
    }
    while (this.stateLabelLayer.children.length > labelCount) this.stateLabelLayer.lastElementChild!.remove();
  }
}
