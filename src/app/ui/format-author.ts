import { MS_US } from '../../time/units';
import { formatDate, formatTimeOfDay } from './format';

export const formatAuthor = (author: string): string => author.trim() || 'Someone';

/** Says who made a change and when, with the date unless that is today. */
export function formatAttribution({ author, atMs }: { author: string; atMs: number }): string {
  const date = formatDate(atMs * MS_US);
  return `${formatAuthor(author)}, ${date === formatDate(Date.now() * MS_US) ? '' : `${date} `}${formatTimeOfDay(atMs * MS_US)}`;
}
