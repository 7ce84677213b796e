import { useStore } from 'zustand';
import type { Trace } from '../../rendering/traces/traces';
import { useActiveSession } from '../../session/session-manager';

/** Names the first math channel of a panel that lacks a set-up constant, which would otherwise look like missing data. */
export function SetupProblemNote({ traces }: { traces: readonly Trace[] }) {
  const text = useStore(useActiveSession().analysis, ({ results }) => {
    for (const { vehicle, name, label } of traces) {
      const problem = results.get(vehicle.id)?.setupProblems.find((candidate) => candidate.name === name);
      if (problem) return `${label}: ${problem.reason}.`;
    }
    return '';
  });
  return text && <p className="panel-note panel-warning">{text}</p>;
}
