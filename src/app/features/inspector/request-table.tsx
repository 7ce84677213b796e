import { memo, useEffect, useRef } from 'react';
import type { RequestLogEntry } from '../../../client/types';
import type { Span } from '../../../time/span';
import { isEqual } from '../../../util/equality';
import { DASH, formatDuration, formatTimeOfDay } from '../../ui/format';
import {
  CAUSE_LABELS,
  formatInteger,
  getDurationUs,
  hasFailed,
  OUTCOME_LABELS,
  type RequestGroup,
  SOURCE_LABELS,
} from './request-entries';
import './request-table.css';

const formatOptionalTime = (atUs: number | undefined) => (atUs === undefined ? DASH : formatTimeOfDay(atUs, 1));
const formatOptionalDuration = (durationUs: number | undefined) => (durationUs ? formatDuration(durationUs) : DASH);
const formatSpan = (span: Span) =>
  `${formatTimeOfDay(span.fromUs, 3)} to ${formatTimeOfDay(span.toUs, 3)} (${formatDuration(getDurationUs(span))})`;
const formatOptionalCount = (value: number) => (value > 0 ? formatInteger(value) : DASH);
const sumDurationsUs = (spans: readonly Span[] = []) => spans.reduce((sumUs, span) => sumUs + getDurationUs(span), 0);

interface NumericColumn {
  heading: string;
  description: string;
  /** The style sheet hides the column in a table of this size or less. The row's details then have its value. */
  hiddenAt?: 'large' | 'medium' | 'small' | 'tiny';
  formatCell(entry: RequestLogEntry): string;
}

const NUMERIC_COLUMNS: NumericColumn[] = [
  {
    heading: 'Wait',
    description: 'The delay before this attempt',
    hiddenAt: 'small',
    formatCell: ({ backoffUs }) => formatOptionalDuration(backoffUs),
  },
  {
    heading: 'Cursor',
    description: 'The start time that was requested',
    hiddenAt: 'large',
    formatCell: ({ cursorUs }) => formatOptionalTime(cursorUs),
  },
  {
    heading: 'Range',
    description: 'From the oldest sample received to the newest',
    hiddenAt: 'medium',
    formatCell: ({ receivedSpan }) => formatOptionalDuration(receivedSpan && getDurationUs(receivedSpan)),
  },
  {
    heading: 'Samples',
    description: 'Received, duplicates included',
    hiddenAt: 'tiny',
    formatCell: ({ sampleCount }) => formatOptionalCount(sampleCount),
  },
  {
    heading: 'Dupl.',
    description: 'Duplicates dropped',
    hiddenAt: 'small',
    formatCell: ({ duplicateCount }) => formatOptionalCount(duplicateCount),
  },
  {
    heading: 'Not on server',
    description: 'Requested, but the server does not have it',
    formatCell: ({ unavailableSpans }) => formatOptionalDuration(sumDurationsUs(unavailableSpans)),
  },
  {
    heading: 'Expired',
    description: "Requested, but older than the server's history by the time it responded",
    hiddenAt: 'medium',
    formatCell: ({ expiredSpans }) => formatOptionalDuration(sumDurationsUs(expiredSpans)),
  },
  {
    heading: 'First live',
    description: 'From the request to its first live sample',
    hiddenAt: 'small',
    formatCell: ({ timeToFirstLiveSampleUs }) => formatOptionalDuration(timeToFirstLiveSampleUs),
  },
];

/** The details shown below the selected row. */
function RequestDetails({ entry }: { entry: RequestLogEntry }) {
  const { startUs, endUs, cursorUs, requestedSpan, receivedSpan, unavailableSpans, detail } = entry;
  const streamKind = entry.transport === 'ws' ? 'WebSocket' : 'SSE';
  const details = [
    ['Request', `${entry.source === 'mapache-query' ? 'Queries' : streamKind} for ${entry.vehicle}`],
    ['Source', entry.source && SOURCE_LABELS[entry.source]],
    ['Open', startUs !== undefined && endUs !== undefined && formatSpan({ fromUs: startUs, toUs: endUs })],
    ['Requested', requestedSpan && formatSpan(requestedSpan)],
    ['Cursor sent', cursorUs !== undefined && `${cursorUs} µs`],
    ['Received', receivedSpan && formatSpan(receivedSpan)],
    ['Not on server', unavailableSpans.map(formatSpan).join(', ')],
    ['Expired', entry.expiredSpans?.map(formatSpan).join(', ')],
    ['Ended', detail],
  ] as const;
  return (
    <dl className="request-details">
      {details.map(
        ([name, text]) =>
          text && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{text}</dd>
            </div>
          ),
      )}
      {NUMERIC_COLUMNS.filter(({ hiddenAt }) => hiddenAt === 'small' || hiddenAt === 'tiny').map(
        ({ heading, formatCell }) => (
          <div key={heading} className="request-narrow-only">
            <dt>{heading}</dt>
            <dd>{formatCell(entry)}</dd>
          </div>
        ),
      )}
    </dl>
  );
}

interface RequestRowProps {
  entry: RequestGroup;
  isSelected: boolean;
  showsVehicle: boolean;
  onSelect(entry: RequestLogEntry): void;
}

function RequestRow({ entry, isSelected, showsVehicle, onSelect }: RequestRowProps) {
  const bodyRef = useRef<HTMLTableSectionElement>(null);
  useEffect(() => {
    if (isSelected) bodyRef.current!.scrollIntoView({ block: 'nearest' });
  }, [isSelected]);
  return (
    <tbody ref={bodyRef} data-selected={isSelected}>
      <tr onClick={() => onSelect(entry)}>
        <td>
          <button
            type="button"
            aria-expanded={isSelected}
            aria-label={`Show ${CAUSE_LABELS[entry.reason]} at ${formatOptionalTime(entry.startUs)}`}
          >
            {formatOptionalTime(entry.startUs)}
          </button>
        </td>
        <td className="request-cause" data-origin={entry.origin}>
          <span className="visually-hidden">{entry.origin === 'live' ? 'Stream: ' : 'Backfill: '}</span>
          {CAUSE_LABELS[entry.reason]}
          {entry.attemptCount > 1 && ` ×${entry.attemptCount}`}
          {entry.source === 'mapache-query' && <span className="hint"> database</span>}
          {showsVehicle && <span className="hint"> {entry.vehicle}</span>}
        </td>
        {NUMERIC_COLUMNS.map(({ heading, hiddenAt, formatCell }) => (
          <td
            key={heading}
            data-hidden-at={hiddenAt}
            className="request-number"
            data-loss={heading === 'Not on server' && entry.unavailableSpans.length > 0}
          >
            {formatCell(entry)}
          </td>
        ))}
        <td className="request-outcome" data-loss={hasFailed(entry)} title={entry.detail}>
          {OUTCOME_LABELS[entry.outcome]} <span className="hint">{entry.detail}</span>
        </td>
      </tr>
      {isSelected && (
        <tr>
          <td colSpan={NUMERIC_COLUMNS.length + 3}>
            <RequestDetails entry={entry} />
          </td>
        </tr>
      )}
    </tbody>
  );
}

/** Compares by value, because each read of the request log returns copies and only the open entries change. */
const MemoizedRequestRow = memo(RequestRow, (a, b) => isEqual(a, b));

interface RequestTableProps {
  entries: readonly RequestGroup[];
  selectedId: number | undefined;
  onSelect(entry: RequestLogEntry): void;
}

/** Lists every live connection and backfill request, newest first. */
export function RequestTable({ entries, selectedId, onSelect }: RequestTableProps) {
  const showsVehicle = entries.some(({ vehicle }) => vehicle !== entries[0]!.vehicle);
  if (entries.length === 0) return <p className="empty">Connections appear here once a signal is chosen.</p>;
  return (
    <div className="request-table">
      <table aria-label="Connection log">
        <thead>
          <tr>
            <th>Time</th>
            <th>Cause</th>
            {NUMERIC_COLUMNS.map(({ heading, description, hiddenAt }) => (
              <th key={heading} className="request-number" title={description} data-hidden-at={hiddenAt}>
                {heading}
              </th>
            ))}
            <th>Outcome</th>
          </tr>
        </thead>
        {entries.toReversed().map((entry) => (
          <MemoizedRequestRow
            key={entry.id}
            {...{ entry, showsVehicle, onSelect }}
            isSelected={entry.id === selectedId}
          />
        ))}
      </table>
    </div>
  );
}
