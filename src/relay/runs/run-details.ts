import { RUN_TEXT_LIMITS, type RunChanges, type RunTextField } from '../../protocol/history';
import { mergeTexts, VARIANT_SEPARATOR } from '../../util/merge-text';
import { RunError } from './run-error';
import { RUN_TEXT_FIELDS, type RunDetails } from './split-runs';

export const EMPTY_DETAILS: RunDetails = { name: '', driver: '', venue: '', setupNotes: '', comment: '' };

export const hasText = (details: RunDetails): boolean => RUN_TEXT_FIELDS.some((field) => details[field] !== '');

const isMultiline = (field: RunTextField): boolean => field === 'setupNotes' || field === 'comment';

/** Merges concurrent edits of `field`. The result may exceed the field's limit. */
export function mergeConcurrentTexts(field: RunTextField, texts: readonly string[], base?: string): string {
  return mergeTexts(texts, base, isMultiline(field) ? '\n' : VARIANT_SEPARATOR);
}

function checkMergedLength(field: RunTextField, text: string): string {
  const maxLength = RUN_TEXT_LIMITS[field];
  if (text.length <= maxLength) return text;
  throw new RunError('conflict', `the merged ${field} would be longer than ${maxLength} characters. Shorten it first`);
}

export function applyRunChanges(details: RunDetails, changes: RunChanges): RunDetails {
  const changedDetails = { ...details };
  for (const field of RUN_TEXT_FIELDS) {
    const [text, base = details[field]] = [changes[field], changes.previous?.[field]];
    if (text === undefined) continue;
    // A page sends an edit again if the response was lost, and the first request may have merged it already.
    if (base !== details[field] && !isMultiline(field) && details[field].split(VARIANT_SEPARATOR).includes(text))
      continue;
    changedDetails[field] =
      base === details[field]
        ? text
        : checkMergedLength(field, mergeConcurrentTexts(field, [details[field], text], base));
  }
  if (changes.bestLapUs !== undefined) changedDetails.bestLapUs = changes.bestLapUs ?? undefined;
  return changedDetails;
}

function joinTexts(allDetails: readonly RunDetails[], field: RunTextField): string {
  const texts = new Set(allDetails.map((details) => details[field]).filter(Boolean));
  return checkMergedLength(field, [...texts].join(isMultiline(field) ? '\n\n' : ', '));
}

/** Joins the distinct values of each text field, so that a merge discards no text. */
export function mergeRunDetails(allDetails: readonly RunDetails[]): RunDetails {
  const mergedDetails = { ...EMPTY_DETAILS };
  for (const field of RUN_TEXT_FIELDS) mergedDetails[field] = joinTexts(allDetails, field);
  const bestLapsUs = allDetails.flatMap(({ bestLapUs }) => bestLapUs ?? []);
  if (bestLapsUs.length > 0) mergedDetails.bestLapUs = Math.min(...bestLapsUs);
  return mergedDetails;
}
