import type { Run } from '../../protocol/history';
import { RUN_TEXT_FIELDS } from './split-runs';

const normalizeText = (text: string): string => text.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();

/** Returns a predicate for runs whose vehicle or text fields contain every word of `search`, ignoring case and accents. */
export function createRunMatcher(search: string): (run: Run) => boolean {
  const words = normalizeText(search).split(/\s+/).filter(Boolean);
  if (words.length === 0) return () => true;
  return (run) => {
    const text = normalizeText([run.vehicle, ...RUN_TEXT_FIELDS.map((field) => run[field])].join('\n'));
    return words.every((word) => text.includes(word));
  };
}
