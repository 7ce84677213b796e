import { type CSSProperties, type KeyboardEvent, type PointerEvent, useState } from 'react';
import { type LapSettings, MAX_SECTORS } from '../../../../analysis/definitions';
import { useNotifications } from '../../../notifications/notification-store';
import { useSaveLapSettings } from '../use-save-lap-settings';
import type { Track } from '../use-traced-laps';

/** The shortest sector, and the step of an arrow key, as a fraction of the lap. */
const STEP_FRACTION = 0.005;
const KEY_DIRECTIONS: Record<string, number> = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 };

interface SectorEditorProps {
  settings: LapSettings;
  track: Track;
  onClose(): void;
  getStyle(fraction: number): CSSProperties;
  /** Returns the fraction of the lap nearest to the pointer, or undefined if the pointer is far from the track. */
  findFraction(pointer: PointerEvent): number | undefined;
}

/** Adds, moves and removes sector boundaries on a map. Each change is saved at once. */
export function SectorEditor({
  settings,
  track: { boundaries, lengthM },
  onClose,
  getStyle,
  findFraction,
}: SectorEditorProps) {
  const saveLapSettings = useSaveLapSettings();
  const notifications = useNotifications();
  const [selectedIndex, setSelectedIndex] = useState<number>();
  const [drag, setDrag] = useState<{ index: number; fraction?: number }>();
  const saveSectors = (sectors: number[] | undefined, nextIndex?: number) => {
    saveLapSettings({ ...settings, sectors });
    setSelectedIndex(nextIndex);
  };
  /** Saves `others` and a boundary at `fraction`, unless that makes too many sectors or too short a one. */
  const placeBoundary = (others: readonly number[], fraction: number) => {
    const isTooClose =
      [0, ...others, 1].some((other) => Math.abs(other - fraction) < STEP_FRACTION) || fraction < 0 || fraction > 1;
    if (isTooClose || others.length + 1 >= MAX_SECTORS) {
      const text = isTooClose
        ? `A sector must be at least ${Math.ceil(STEP_FRACTION * lengthM)} m long.`
        : `A lap can have at most ${MAX_SECTORS} sectors.`;
      return notifications.show({ id: 'sectors', text });
    }
    const sectors = [...others, fraction].sort((a, b) => a - b);
    saveSectors(sectors, sectors.indexOf(fraction));
  };
  const splitLongestSector = () => {
    const starts = [0, ...boundaries];
    const lengths = starts.map((start, index) => (boundaries[index] ?? 1) - start);
    const index = lengths.indexOf(Math.max(...lengths));
    placeBoundary(boundaries, starts[index]! + lengths[index]! / 2);
  };
  const handleKeyDown = (event: KeyboardEvent, index: number) => {
    const direction = KEY_DIRECTIONS[event.key];
    if (direction) placeBoundary(boundaries.toSpliced(index, 1), boundaries[index]! + direction * STEP_FRACTION);
    else if (event.key === 'Delete') saveSectors(boundaries.toSpliced(index, 1));
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  return (
    <>
      <div
        className="track-layer"
        data-editing
        onPointerDown={(event) => {
          const fraction = event.target === event.currentTarget ? findFraction(event) : undefined;
          if (fraction !== undefined) placeBoundary(boundaries, fraction);
        }}
      >
        {boundaries.map((fraction, index) => (
          <button
            key={index}
            type="button"
            className="track-label"
            style={getStyle((drag?.index === index ? drag.fraction : undefined) ?? fraction)}
            aria-label={`Start of S${index + 2}, ${Math.round(fraction * lengthM)} m`}
            aria-pressed={index === selectedIndex}
            onClick={() => setSelectedIndex(index)}
            onKeyDown={(event) => handleKeyDown(event, index)}
            onPointerDown={(event) => {
              event.currentTarget.setPointerCapture(event.pointerId);
              setDrag({ index });
            }}
            onPointerMove={(event) => drag && setDrag({ index, fraction: findFraction(event) ?? drag.fraction })}
            onPointerUp={() => {
              if (drag?.fraction !== undefined) placeBoundary(boundaries.toSpliced(index, 1), drag.fraction);
              setDrag(undefined);
            }}
            onPointerCancel={() => setDrag(undefined)}
          >
            S{index + 2}
          </button>
        ))}
      </div>
      <div className="start-line-tools sector-tools" data-drawing>
        <span className="hint">Drag, or click the track</span>
        <button type="button" className="button" onClick={splitLongestSector}>
          Add
        </button>
        <button
          type="button"
          className="button"
          disabled={selectedIndex === undefined}
          onClick={() => saveSectors(boundaries.toSpliced(selectedIndex!, 1))}
        >
          Remove
        </button>
        <button type="button" className="button" disabled={!settings.sectors} onClick={() => saveSectors(undefined)}>
          From corners
        </button>
        <button type="button" className="button" onClick={onClose}>
          Done
        </button>
      </div>
    </>
  );
}
