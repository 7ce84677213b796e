import { type FormEvent, useState } from 'react';
import type { Span } from '../../../time/span';
import { MS_US } from '../../../time/units';
import { TextField } from '../../ui/fields';
import { formatDate, formatTimeOfDay } from '../../ui/format';

const formatLocalTime = (atUs: number): string => `${formatDate(atUs)}T${formatTimeOfDay(atUs)}`;
const parseLocalTimeUs = (text: string): number => new Date(text).getTime() * MS_US;

/** Opens any range of history, in local time. */
export function RangeForm({ initialRange, onOpen }: { initialRange: Span; onOpen(range: Span): void }) {
  const [fromText, setFromText] = useState(formatLocalTime(initialRange.fromUs));
  const [toText, setToText] = useState(formatLocalTime(initialRange.toUs));
  const range = { fromUs: parseLocalTimeUs(fromText), toUs: parseLocalTimeUs(toText) };
  const error = range.toUs <= range.fromUs ? 'The end must be after the start.' : undefined;
  const handleSubmit = (event: FormEvent) => {
    event.preventDefault();
    if (range.fromUs < range.toUs) onOpen(range);
  };
  return (
    <form className="row range-form" aria-label="Range" onSubmit={handleSubmit}>
      <TextField label="From" type="datetime-local" step={1} required value={fromText} onChange={setFromText} />
      <TextField label="To" type="datetime-local" step={1} required value={toText} error={error} onChange={setToText} />
      <button type="submit" className="button primary">
        Open range
      </button>
    </form>
  );
}
