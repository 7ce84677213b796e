import type { Session } from '../../session/session';

const getBaseLabel = ({ source }: Session): string =>
  source.isLive ? 'Live' : source.name.replace(/(?<=.)\.[a-z][a-z\d]{1,7}$/i, '');

/**
 * Returns a distinct label for each of `sessions`, of which the first is the main one. Panels tell runs apart from the
 * main session's vehicles by the label, so no other run has the id of one of those.
 */
export function createRunLabels(sessions: readonly Session[]): string[] {
  const usedLabels = new Set<string>();
  return sessions.map((session) => {
    const baseLabel = getBaseLabel(session);
    let label = baseLabel;
    for (let number = 2; usedLabels.has(label); number++) label = `${baseLabel} (${number})`;
    usedLabels.add(label);
    if (session === sessions[0]) for (const id of session.vehicleSelection.getState().vehicles) usedLabels.add(id);
    return label;
  });
}
