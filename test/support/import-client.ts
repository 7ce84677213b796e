/** Returns the relay's import routes for a test history, without HTTP. */
export function createImportClient(history) {
  const { archive } = history;
  return {
    fetchStatus: async () => ({ nowUs: history.nowUs }),
    fetchSignals: (query) => archive.listSignals(query),
    findAlignments: async ({ vehicle, ...span }, probes) => ({
      alignments: await archive.findAlignments(vehicle, probes, span),
    }),
    importSamples: (vehicle, signals, { carOffsetUs, ingestOffsetUs, span }) =>
      archive.importSamples(
        vehicle,
        signals.map(({ name, timeUs, values }) => ({
          name,
          values,
          carUs: timeUs.map((atUs) => atUs + carOffsetUs),
          ingestUs: timeUs.map((atUs) => atUs + ingestOffsetUs),
        })),
        span,
      ),
    confirmImport: (confirmation) => archive.confirmImport(confirmation),
    fetchRuns: async () => ({ runs: [] }),
  };
}
