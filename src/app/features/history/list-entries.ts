import type { Run } from '../../../protocol/history';
import type { SessionEntry } from '../../extension-api/session-entry';
import { formatDate } from '../../ui/format';

export interface ListEntry extends SessionEntry {
  run?: Run;
}

const normalizeText = (text: string): string => text.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase();

/** Whether every word of `search` occurs in the entry's texts, ignoring case and accents. */
function matchesSearch({ name, vehicles, note = '', run }: ListEntry, search: string): boolean {
  const runTexts = run ? [run.driver, run.venue, run.setupNotes, run.comment] : [];
  const text = normalizeText([name, ...vehicles, note, ...runTexts].join('\n'));
  return normalizeText(search)
    .split(/\s+/)
    .every((word) => text.includes(word));
}

/** Returns the entries that match `search`, newest first. */
export function searchEntries(entries: readonly ListEntry[], search: string): ListEntry[] {
  return entries.filter((entry) => matchesSearch(entry, search)).sort((a, b) => b.fromUs - a.fromUs);
}

/** Groups entries by the local date of their start. A log that has only elapsed times has no date. */
export function groupByDay(entries: readonly ListEntry[]): Map<string, ListEntry[]> {
  return Map.groupBy(entries, ({ fromUs }) => formatDate(fromUs) || 'No date');
}
