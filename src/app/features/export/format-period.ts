import type { Span } from '../../../time/span';
import { formatDate, formatTimeOfDay } from '../../ui/format';

/** Formats a span of the shared axis as `2027-01-31 14:05:00 to 14:35:00`. An end on another day has its date too. */
export function formatPeriod({ fromUs, toUs }: Span): string {
  const [fromDate, toDate] = [formatDate(fromUs), formatDate(toUs)];
  const parts = [fromDate, formatTimeOfDay(fromUs), 'to', toDate !== fromDate && toDate, formatTimeOfDay(toUs)];
  return parts.filter(Boolean).join(' ');
}
