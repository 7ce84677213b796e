import { useRef } from 'react';
import type { CoverageKind } from '../../../coverage/types';
import { useFrame } from '../../rendering/use-frame';
import { COVERAGE_KINDS, getVehicleCoverage } from '../../session/trace-coverage';
import { setDataAttribute, setText } from '../../ui/dom';
import { formatDuration } from '../../ui/format';
import { sumCoverageUs } from './request-entries';
import './coverage.css';

export const COVERAGE_LABELS: Record<CoverageKind, string> = {
  live: 'Live',
  backfilled: 'Backfilled',
  silent: 'Car silent',
  uncertain: 'Time uncertain',
  pending: 'Pending',
  lost: 'Lost',
};

const COVERAGE_DESCRIPTIONS: Record<CoverageKind, string> = {
  live: 'Received as it happened',
  backfilled: 'Fetched afterwards, and complete',
  silent: 'The server confirms that the car sent none of the collected signals',
  uncertain: 'Samples without timestamps reached the relay late, and are drawn when they arrived',
  pending: 'Missing, and still being requested',
  lost: 'Missing, and the server can no longer send it',
};

function LegendEntry({ kind, vehicle }: { kind: CoverageKind; vehicle: string | undefined }) {
  const durationRef = useRef<HTMLElement>(null);
  useFrame(({ coverage, span, shouldUpdateReadouts }) => {
    if (!shouldUpdateReadouts) return;
    const durationUs = sumCoverageUs(getVehicleCoverage(vehicle, coverage), kind, span);
    setText(durationRef.current, durationUs > 0 ? formatDuration(durationUs) : 'none');
    setDataAttribute(durationRef.current, 'none', String(durationUs === 0));
  });
  return (
    <li title={COVERAGE_DESCRIPTIONS[kind]}>
      <span className="coverage-swatch" data-kind={kind} />
      {COVERAGE_LABELS[kind]} <strong ref={durationRef} />
    </li>
  );
}

/** The legend for the charts' coverage shading, with each kind's total duration in the visible span. */
export function CoverageLegend({ vehicle }: { vehicle: string | undefined }) {
  return (
    <ul className="coverage-legend" aria-label="Coverage in view">
      {COVERAGE_KINDS.map((kind) => (
        <LegendEntry key={kind} kind={kind} vehicle={vehicle} />
      ))}
    </ul>
  );
}
