import type { BaseIssue, IssuePathItem } from 'valibot';
import { isRecord } from '../../util/equality';

const MAX_NAME_LENGTH = 60;
const MAX_DETAIL_LENGTH = 160;

/** Returns the quoted `nameKey` property of a page or panel that is not yet validated, or undefined if it has none. */
function quoteName({ value }: IssuePathItem, nameKey: string): string | undefined {
  const name = isRecord(value) ? value[nameKey] : undefined;
  return typeof name === 'string' && name !== '' ? `“${name.slice(0, MAX_NAME_LENGTH)}”` : undefined;
}

/** Splits `path` into the panel, page or layout that contains the issue, and the keys that lead from there to it. */
function locateIssue(path: readonly IssuePathItem[]): { subject: string; keys: string[] } {
  const keys = path.map(({ key }) => String(key));
  const [, page, , panel] = path;
  if (keys[0] !== 'pages' || !page) return { subject: 'the layout', keys };
  const pageText = `page ${quoteName(page, 'name') ?? Number(page.key) + 1}`;
  if (keys[2] !== 'panels' || !panel) return { subject: pageText, keys: keys.slice(2) };
  const subject = `panel ${quoteName(panel, 'title') ?? `${Number(panel.key) + 1} on ${pageText}`}`;
  return { subject, keys: keys.slice(4) };
}

/** Describes an issue from `LayoutSchema` as a clause for the user, such as `panel “Pedals” is wider than the page`. */
export function formatLayoutIssue({ type, path, input, requirement, message }: BaseIssue<unknown>): string {
  const { subject, keys } = locateIssue(path ?? []);
  const field = keys.join('.');
  const location = field === '' ? subject : `“${field}” of ${subject}`;
  if (type === 'max_value' && field === 'w') return `${subject} is wider than the page`;
  if (type !== 'max_length') return `${location} is invalid (${message.slice(0, MAX_DETAIL_LENGTH)})`;
  if (typeof input === 'string') return `${location} is longer than ${requirement} characters`;
  return keys.length === 1
    ? `${subject} has more than ${requirement} ${field}`
    : `${location} has more than ${requirement} entries`;
}
