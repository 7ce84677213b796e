import type { KeyboardEvent } from 'react';
import { SECOND_US } from '../../../time/units';
import { NumberField } from '../../ui/fields';
import type { RunRow } from './use-comparison';

const MAX_OFFSET_S = 86_400;
const STEP_US = SECOND_US / 10;

/** The arrow keys change the offset by 0.1 s, or with Shift by 1 s. */
export function OffsetField({ row: { label, compared, update } }: { row: RunRow }) {
  const { offsetUs } = compared!;
  const handleKeyDown = (event: KeyboardEvent<HTMLInputElement>) => {
    const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    // The field shows its typed text until it loses the focus.
    event.currentTarget.blur();
    event.currentTarget.focus();
    update({ offsetUs: offsetUs + direction * (event.shiftKey ? SECOND_US : STEP_US) });
  };
  return (
    <NumberField
      label="Offset (s)"
      aria-label={`Offset of ${label} (s)`}
      title="A positive offset shows the run later. The up and down arrows change it."
      placeholder="0"
      min={-MAX_OFFSET_S}
      max={MAX_OFFSET_S}
      value={offsetUs / SECOND_US || undefined}
      onChange={(offsetS = 0) => update({ offsetUs: Math.round(offsetS * SECOND_US) })}
      onKeyDown={handleKeyDown}
    />
  );
}
