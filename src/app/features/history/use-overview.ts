import { useEffect, useEffectEvent, useState } from 'react';
import type { Summary } from '../../../series/summary';
import type { Span } from '../../../time/span';
import { getErrorMessage } from '../../../util/errors';
import { createArchive } from '../../sources/history/create-archive';
import type { HistoryServer } from './history-server';

const BUCKET_COUNT = 900;

export interface Overview {
  /** The signals that the vehicle has in the span. */
  names: string[];
  name?: string | undefined;
  summary?: Summary | undefined;
  missingSpans?: Span[];
  error?: string;
}

/** Speed shows best where the runs are, and the shortest such name is most likely the car's and not a wheel's. */
function selectDefaultSignal(names: readonly string[]): string | undefined {
  return names.filter((name) => /speed/i.test(name)).sort((a, b) => a.length - b.length)[0] ?? names[0];
}

/** Fetches the summary of one signal over `span`. */
export function useOverview(
  server: HistoryServer,
  vehicle: string,
  { fromUs, toUs }: Span,
  preferredName: string | undefined,
): Overview {
  const [overview, setOverview] = useState<Overview>({ names: [] });
  const getArchive = useEffectEvent(() => createArchive(server.getArchiveAddress(true)));
  useEffect(() => {
    const archive = getArchive();
    const controller = new AbortController();
    const { signal } = controller;
    const span = { fromUs, toUs };
    const fetchOverview = async () => {
      if (!archive.fetchSummaries || span.fromUs >= span.toUs) return;
      const names = (await archive.describeRange(vehicle, span, signal)).signals.map(({ name }) => name);
      const name = preferredName && names.includes(preferredName) ? preferredName : selectDefaultSignal(names);
      if (name === undefined) return;
      const { summaries, missingSpans } = await archive.fetchSummaries(
        { vehicle, names: [name], span },
        BUCKET_COUNT,
        signal,
      );
      setOverview({ names, name, summary: summaries.get(name), missingSpans });
    };
    fetchOverview().catch(
      (error: unknown) => signal.aborted || setOverview((previous) => ({ ...previous, error: getErrorMessage(error) })),
    );
    return () => controller.abort();
  }, [vehicle, fromUs, toUs, preferredName]);
  return overview;
}
