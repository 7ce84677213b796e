import type { TeamEntry } from '../../../protocol/team';
import { SEED_VERSION } from '../../../team/layout-entries';
import { parsePurgeKey } from '../../../team/layout-purge';
import { parseMarkerKey, readMarker } from '../../../team/marker-entries';
import type { Marker } from '../../session/view';

const MAX_CHANGE_COUNT = 30;

const SECTION_LABELS: Record<string, string> = {
  laps: 'the lap settings',
  styles: 'the signal styles',
  signals: 'the signals to collect',
};
const ITEM_LABELS: Record<string, string> = { pages: 'the page', alarms: 'the alarm rule', channels: 'the channel' };

type Entries = ReadonlyMap<string, TeamEntry>;

export interface ChangeDescription {
  text: string;
  author: string;
  atMs: number;
}

function findName(layout: Entries, section: string, id: string | undefined): string {
  return String(layout.get(JSON.stringify([section, id, 'name']))?.value ?? id);
}

function describeLayoutEntry({ key, value }: TeamEntry, layout: Entries): string | undefined {
  if (parsePurgeKey(key) !== undefined) return undefined;
  const [section = '', id, field] = JSON.parse(key) as string[];
  if (Object.hasOwn(SECTION_LABELS, section)) return `Changed ${SECTION_LABELS[section]}`;
  if (!Object.hasOwn(ITEM_LABELS, section) || id === undefined) return undefined;
  const verb = field === undefined && 'removed' in (value as object) ? 'Removed' : 'Changed';
  return `${verb} ${ITEM_LABELS[section]} “${findName(layout, section, id)}”`;
}

/** The words on screen for the fields whose keys differ from them. */
const FIELD_LABELS: Record<string, string> = {
  gate: 'only while',
  holdMs: 'for at least (ms)',
  disabled: 'switched off',
  minimumLapS: 'shortest lap (s)',
};

/** Names the field of the layout that has the entry `key`, such as `Alarm rule “Hot cell”, above`. */
export function describeLayoutField(key: string, layout: Entries): string {
  const path = JSON.parse(key) as string[];
  const [section = '', id, list, panelId] = path;
  const field = path.at(-1)!;
  const panelTitle = layout.get(JSON.stringify([section, id, list, panelId, 'title']))?.value;
  const parts = [
    Object.hasOwn(ITEM_LABELS, section)
      ? `${ITEM_LABELS[section]} “${findName(layout, section, id)}”`
      : Object.hasOwn(SECTION_LABELS, section) && SECTION_LABELS[section],
    section === 'styles' && id,
    list === 'panels' && (panelTitle ? `panel “${panelTitle}”` : 'a panel'),
    Object.hasOwn(FIELD_LABELS, field) ? FIELD_LABELS[field] : field.replace(/[A-Z]/g, ' $&').toLowerCase(),
  ];
  const text = parts.filter(Boolean).join(', ').replace(/^the /, '');
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function describeValue(value: unknown): string {
  if (value === null || value === '') return 'none';
  if (typeof value === 'boolean') return value ? 'on' : 'off';
  if (typeof value !== 'object') return String(value);
  const parts = Object.entries(value).map(
    ([key, item]) => `${Array.isArray(value) ? '' : `${key} `}${describeValue(item)}`,
  );
  return parts.join(', ').slice(0, 200);
}

function describeMarker(marker: Marker | null): string {
  return marker ? `Marker M${marker.number ?? ''}${marker.note && `: ${marker.note}`}` : 'Deleted a marker';
}

/** Lists the newest changes that are still in effect, newest first, with one line for each subject and author. */
export function describeChanges(layout: Entries, markers: Entries, acknowledgements: Entries): ChangeDescription[] {
  const describeEntries = (entries: Entries, describe: (entry: TeamEntry) => string | undefined) =>
    [...entries.values()].flatMap((entry) => {
      const text = entry.version !== SEED_VERSION && describe(entry);
      return text ? { text, author: entry.author, atMs: entry.atMs } : [];
    });
  const describeAcknowledgement = ({ value }: TeamEntry) => {
    const acknowledgement = value as { ruleId: string; vehicle: string } | null;
    if (!acknowledgement) return undefined;
    return `Acknowledged “${findName(layout, 'alarms', acknowledgement.ruleId)}” on ${acknowledgement.vehicle}`;
  };
  const resolvedMarkers = new Map([...markers.keys()].map(parseMarkerKey).map((id) => [id, readMarker(markers, id)!]));
  const changes = [
    ...describeEntries(layout, (entry) => describeLayoutEntry(entry, layout)),
    ...describeEntries(resolvedMarkers, ({ value }) => describeMarker(value as Marker | null)),
    ...describeEntries(acknowledgements, describeAcknowledgement),
  ].sort((a, b) => a.atMs - b.atMs);
  const newestChanges = new Map(changes.map((change) => [`${change.author}\n${change.text}`, change]));
  return [...newestChanges.values()].sort((a, b) => b.atMs - a.atMs).slice(0, MAX_CHANGE_COUNT);
}
