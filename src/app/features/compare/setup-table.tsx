import { useState } from 'react';
import { compareSetupNotes, type SetupCell, type SetupRow } from '../../../analysis/setup/differences';
import type { RunDescription } from '../../session/data-source';
import { DASH } from '../../ui/format';
import './compare.css';
import type { RunRow } from './use-comparison';
import { useRunNotes } from './use-run-notes';

const DETAIL_LABELS: [keyof RunDescription, string][] = [
  ['driver', 'Driver'],
  ['vehicle', 'Car'],
  ['venue', 'Venue'],
  ['comment', 'Comment'],
];

function createTextRow(label: string, texts: (string | undefined)[]): SetupRow | [] {
  const cells = texts.map((text) => ({
    text: text || undefined,
    isDifferent: (text || '') !== (texts[0] || ''),
    change: Number.NaN,
  }));
  return texts.some(Boolean) ? { label, unit: '', cells } : [];
}

function formatChange({ change }: SetupCell, unit: string): string {
  return change
    ? ` (${change > 0 ? '+' : '−'}${Number(Math.abs(change).toPrecision(4))}${/^\p{L}/u.test(unit) ? ' ' : ''}${unit})`
    : '';
}

/** A column for each run, and a row for each entry of their set-up notes and details in which they differ. */
export function SetupTable({ rows: runs }: { rows: readonly RunRow[] }) {
  const [showsAll, setShowsAll] = useState(false);
  const details = runs.map(({ session }) => session.source.details);
  const notes = useRunNotes(runs.map(({ session }) => session));
  const { rows: setupRows, freeLines } = compareSetupNotes(notes.map((text) => text ?? ''));
  const allRows = [
    ...setupRows,
    ...[
      createTextRow(
        'Other notes',
        freeLines.map((lines) => lines.join('\n')),
      ),
    ].flat(),
    ...DETAIL_LABELS.flatMap(([key, label]) =>
      createTextRow(
        label,
        details.map((runDetails) => runDetails?.[key]),
      ),
    ),
  ];
  const differentRows = allRows.filter(({ cells }) => cells.some(({ isDifferent }) => isDifferent));
  const rows = showsAll ? allRows : differentRows;
  const sameCount = allRows.length - differentRows.length;
  const labelsWithoutNotes = runs.flatMap(({ label }, index) => (notes[index] === '' ? label : []));
  const loadingLabels = runs.flatMap(({ label }, index) => (notes[index] === undefined ? label : []));
  return (
    <div className="setup-differences">
      {rows.length > 0 && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a wide table scrolls, and the keyboard must reach it
        <section className="setup-scroller" aria-label="Set-up" tabIndex={0}>
          <table aria-label="Set-up differences">
            <thead>
              <tr>
                <th>Set-up</th>
                {runs.map(({ label }) => (
                  <th key={label}>{label}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {rows.map(({ label, unit, cells }, rowIndex) => (
                <tr key={rowIndex}>
                  <th scope="row">{label}</th>
                  {cells.map((cell, index) => (
                    <td key={index} data-different={cell.isDifferent}>
                      {cell.text ?? DASH}
                      <span className="hint">{formatChange(cell, unit)}</span>
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </section>
      )}
      {loadingLabels.length > 0 ? (
        <p className="hint">The set-up notes have not loaded: {loadingLabels.join(', ')}.</p>
      ) : labelsWithoutNotes.length > 0 ? (
        <p className="hint">
          No set-up notes: {labelsWithoutNotes.join(', ')}. Enter those of the main run with Run set-up.
        </p>
      ) : (
        differentRows.length === 0 && <p className="hint">The set-up notes are the same.</p>
      )}
      {sameCount > 0 && (
        <button type="button" className="button quiet" onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? 'Show only the differences' : `Show ${sameCount} unchanged`}
        </button>
      )}
    </div>
  );
}
