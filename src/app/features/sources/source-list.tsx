import { useState } from 'react';
import { MINOR_REJECTION_REASONS, type SourceStatus, type SourcesReport } from '../../../protocol/sources';
import { CommandLine } from './command-line';
import { formatAge, formatFormats, formatState, formatTimes, formatTotal } from './source-text';
import './sources.css';

const INITIAL_SOURCE_COUNT = 30;
const MAX_TOPICS_PER_FLAG = 5;

function SourceProblems({ source, hasDbc }: { source: SourceStatus; hasDbc: boolean }) {
  const { error, isUnauthenticated, times, rejections, undefinedCanIds } = source;
  return (
    <>
      {error && <p className="warning">{error}. The relay keeps trying to open it.</p>}
      {isUnauthenticated && <p className="hint">Not authenticated: anyone who can reach this port can send samples.</p>}
      {times.some(({ basis }) => basis === 'assumed') && (
        <p className="hint">
          Too few timestamps have arrived to detect their unit. If it is wrong, start the relay with{' '}
          <code>--time-unit</code>.
        </p>
      )}
      {rejections.map(({ reason, cause, example, count, ageUs }) => (
        <div key={reason}>
          <p className={MINOR_REJECTION_REASONS.has(reason) ? 'hint' : 'warning'}>
            {reason === 'skipped_field'
              ? `Skipped a value in ${formatTotal(count, 'message')}`
              : `Rejected ${formatTotal(count, 'message')}`}
            , last {formatAge(ageUs)}: {cause}.
          </p>
          {example && <samp>{example}</samp>}
        </div>
      ))}
      {undefinedCanIds.length > 0 && (
        <div>
          <p className={hasDbc ? 'hint' : 'warning'}>
            {hasDbc
              ? `No DBC file defines ${formatTotal(undefinedCanIds.length, 'CAN id')}. Frames received for each:`
              : "These CAN frames need the car's DBC file. Start the relay with --dbc FILE."}
          </p>
          <ul className="can-ids" aria-label="Unknown CAN ids">
            {undefinedCanIds.map(({ id, count }) => (
              <li key={id}>
                <code>{id}</code> ×{count.toLocaleString('en-US')}
              </li>
            ))}
          </ul>
        </div>
      )}
    </>
  );
}

function SourceItem({ source, hasDbc }: { source: SourceStatus; hasDbc: boolean }) {
  const { kind, name, vehicle, isRemote, messageRateHz, sampleRateHz, messageCount, sampleCount } = source;
  const title = kind === 'stdin' ? 'Standard input' : name;
  const formatCounts = (rateHz: number, count: number) => [
    `${rateHz.toLocaleString('en-US', { maximumFractionDigits: 1 })}/s`,
    `${count.toLocaleString('en-US')} in total`,
  ];
  const facts = [
    ['Vehicle', vehicle || 'Several'],
    ['Format', formatFormats(source)],
    ['Time', formatTimes(source)],
    ['Messages', ...formatCounts(messageRateHz, messageCount)],
    ['Samples', ...formatCounts(sampleRateHz, sampleCount)],
  ];
  return (
    <li className="source" aria-label={title}>
      <header>
        <strong>{title}</strong>
        {isRemote && <span className="hint">on another relay</span>}
        <span className={source.state === 'disconnected' ? 'warning' : 'hint'}>{formatState(source)}</span>
      </header>
      <dl>
        {facts.map(([term, text, detail]) => (
          <div key={term}>
            <dt>{term}</dt>
            <dd>{text}</dd>
            {detail && <dd className="hint">{detail}</dd>}
          </div>
        ))}
      </dl>
      <SourceProblems source={source} hasDbc={hasDbc || isRemote === true} />
    </li>
  );
}

/** Inputs come first, and then the topics with a problem, so that hundreds of healthy topics do not hide one. */
function getSortRank({ kind, rejections, undefinedCanIds }: SourceStatus): number {
  if (kind !== 'mqtt') return 0;
  return rejections.length + undefinedCanIds.length > 0 ? 1 : 2;
}

/** The topics that nobody reads, and then each input and topic with what it could not use. */
export function SourceList({ report: { sources, unreadTopics, dbcFiles } }: { report: SourcesReport }) {
  const [showsAll, setShowsAll] = useState(false);
  const sorted = sources.toSorted((a, b) => getSortRank(a) - getSortRank(b));
  const visibleSources = showsAll ? sorted : sorted.slice(0, INITIAL_SOURCE_COUNT);
  return (
    <>
      <ul className="source-list">
        {Array.from(
          Map.groupBy(unreadTopics, ({ flag }) => flag),
          ([flag, topics]) => (
            <li key={flag} className="source">
              {topics.slice(0, MAX_TOPICS_PER_FLAG).map(({ topic, messageCount, ageUs }) => (
                <header key={topic}>
                  <strong>{topic}</strong>
                  <span className="warning">
                    Not read: {formatTotal(messageCount, 'message')}, last {formatAge(ageUs)}
                  </span>
                </header>
              ))}
              <p className="hint">
                To read {topics.length > 1 ? `all ${topics.length} such topics` : 'this topic'}, start the relay again
                with:
              </p>
              <CommandLine text={flag} />
            </li>
          ),
        )}
        {visibleSources.map((source) => (
          <SourceItem
            key={`${source.isRemote} ${source.vehicle} ${source.name}`}
            source={source}
            hasDbc={dbcFiles.length > 0}
          />
        ))}
      </ul>
      {visibleSources.length < sources.length && (
        <button type="button" className="button" onClick={() => setShowsAll(true)}>
          Show all {sources.length} sources
        </button>
      )}
    </>
  );
}
