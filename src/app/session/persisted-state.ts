import { createStore } from 'zustand/vanilla';
import { type StatePartFormat, syncStateParts } from '../storage/synced-parts';

const SINGLE_PART_FORMAT: StatePartFormat = {
  split: (value) => [{ key: '', version: 0, value }],
  join: ([part]) => part!.value,
};

/** Saves and restores the state that one feature persists with a recording. */
export interface StateProvider {
  /** Returns JSON that includes its own format version. Called every few seconds, so it must be fast. */
  save(): unknown;
  /**
   * Called at most once per restored recording with an earlier result of `save`, which may be corrupt or from another
   * version. The recording's samples are already in the store. Live samples are processed before this call, so combine
   * `saved` with the current state instead of replacing it.
   */
  restore(saved: unknown): void;
  /** The parts in which several tabs' changes are merged. If omitted, the state is one part. */
  parts?: StatePartFormat;
}

/**
 * The feature state that is persisted with a session's recording, keyed by provider name. The recorder treats it as
 * opaque.
 */
export class PersistedStateRegistry {
  /** True while a recording is being read, so that `restore` may still be called. */
  readonly isLoading = createStore(() => false);
  /** Each state as this tab last restored or wrote it. */
  readonly baseStates = new Map<string, unknown>();
  private readonly providers = new Map<string, StateProvider>();
  /** States that have no registered provider. `save` returns them unchanged. */
  private readonly unregisteredStates = new Map<string, unknown>();

  /**
   * May be called before or after `restore`. Returns the unregister function, which retains the provider's state for
   * the next provider of `name`.
   */
  register(name: string, provider: StateProvider): () => void {
    this.providers.set(name, provider);
    const saved = this.unregisteredStates.get(name);
    if (this.unregisteredStates.delete(name)) provider.restore(saved);
    return () => {
      if (this.providers.get(name) !== provider) return;
      this.providers.delete(name);
      this.unregisteredStates.set(name, provider.save());
    };
  }

  save(): Record<string, unknown> {
    const providerStates = [...this.providers].map(([name, provider]) => [name, provider.save()] as const);
    return Object.fromEntries([...this.unregisteredStates, ...providerStates]);
  }

  /** Applies to `recorded` the changes from `base` to `saved`. Without `base`, all of `saved` counts as changed. */
  merge(name: string, recorded: unknown, saved: unknown, base?: unknown): unknown {
    return syncStateParts(this.providers.get(name)?.parts ?? SINGLE_PART_FORMAT, base, saved, recorded);
  }

  restore(saved: Record<string, unknown>): void {
    for (const [name, value] of Object.entries(saved)) {
      this.baseStates.set(name, value);
      const provider = this.providers.get(name);
      if (provider) provider.restore(value);
      else this.unregisteredStates.set(name, value);
    }
  }
}
