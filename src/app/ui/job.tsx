import { useEffect, useRef, useState } from 'react';
import './job.css';

/** Progress updates are throttled, since each costs a render and a paint that compete with the job for CPU. */
const PROGRESS_INTERVAL_MS = 200;

export interface JobControl {
  signal: AbortSignal;
  /** Reports the completed fraction, from 0 to 1. */
  onProgress(fraction: number): void;
}

export interface Job {
  /** The completed fraction, from 0 to 1. Undefined while no job is running. */
  progress: number | undefined;
  error: string | undefined;
  start(work: (control: JobControl) => Promise<void>): void;
  cancel(): void;
}

/** Runs one long job at a time. Starting another job or unmounting the component aborts it. */
export function useJob(): Job {
  const controllerRef = useRef<AbortController>(undefined);
  const [progress, setProgress] = useState<number>();
  const [error, setError] = useState<string>();
  const cancel = () => {
    controllerRef.current?.abort();
    setProgress(undefined);
  };
  useEffect(() => () => controllerRef.current?.abort(), []);
  const start: Job['start'] = (work) => {
    cancel();
    controllerRef.current = new AbortController();
    const { signal } = controllerRef.current;
    const updateProgress = (fraction: number | undefined) =>
      signal.aborted || setProgress(fraction && Math.floor(fraction * 100) / 100);
    let nextUpdateMs = 0;
    const onProgress = (fraction: number) => {
      if (performance.now() < nextUpdateMs) return;
      nextUpdateMs = performance.now() + PROGRESS_INTERVAL_MS;
      updateProgress(fraction);
    };
    setError(undefined);
    updateProgress(0);
    work({ signal, onProgress })
      .catch((cause: Error) => signal.aborted || setError(cause.message))
      .finally(() => updateProgress(undefined));
  };
  return { progress, error, start, cancel };
}

/** Shows a job's progress bar and Cancel button, or its error message. */
export function JobStatus({ job, label, onCancel = job.cancel }: { job: Job; label: string; onCancel?(): void }) {
  if (job.error !== undefined) {
    return (
      <p className="error" role="alert">
        {job.error}
      </p>
    );
  }
  if (job.progress === undefined) return null;
  return (
    <div className="job">
      <progress aria-label={label} value={job.progress} />
      <span>{Math.round(job.progress * 100)}%</span>
      <button type="button" className="button" onClick={onCancel}>
        Cancel
      </button>
    </div>
  );
}
