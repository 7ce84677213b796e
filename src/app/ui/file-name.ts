import { formatDateTime } from './format';

/** Returns a name that is valid on every file system, such as `kestrel_2027-01-31_14-05.csv`. */
export function createFileName(subject: string, atUs: number, extension: string): string {
  const words = `${subject.slice(0, 80)} ${formatDateTime(atUs).replace(':', '-')}`;
  return `${words.match(/[\p{L}\p{N}-]+/gu)?.join('_') ?? 'pitwall'}${extension}`;
}
