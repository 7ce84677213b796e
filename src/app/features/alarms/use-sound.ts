import { useEffect, useState } from 'react';
import * as v from 'valibot';
import type { Severity } from '../../../analysis/definitions';
import { createErrorLogger } from '../../../util/errors';
import { useLiveSession } from '../../session/session-manager';
import { useUrlParams } from '../../session/url-params';
import { StorageItem } from '../../storage/storage-item';
import { AlarmSoundScheduler } from './sound-scheduler';

const TONE_FREQUENCIES_HZ: Record<Severity, number[]> = {
  info: [660],
  warning: [880, 660],
  critical: [1175, 880, 1175, 880],
};
const TONE_DURATION_S = 0.16;

const muteStorage = new StorageItem('pitwall.muted.v1', v.boolean());

/** The time at which each context's latest sound ends, in seconds on that context's clock. */
const playbackEndTimesS = new WeakMap<AudioContext, number>();

/** Suspends `audio` after the sound ends, because a running context keeps the audio thread busy even when silent. */
function playAlarmSound(audio: AudioContext, severity: Severity): void {
  const oscillator = new OscillatorNode(audio, { type: 'triangle' });
  const volume = new GainNode(audio, { gain: 0 });
  let atS = audio.currentTime + 0.05;
  for (const frequencyHz of TONE_FREQUENCIES_HZ[severity]) {
    oscillator.frequency.setValueAtTime(frequencyHz, atS);
    volume.gain.setTargetAtTime(0.5, atS, 0.005);
    volume.gain.setTargetAtTime(0, atS + TONE_DURATION_S * 0.75, 0.01);
    atS += TONE_DURATION_S;
  }
  const endS = atS;
  playbackEndTimesS.set(audio, endS);
  oscillator.connect(volume).connect(audio.destination);
  oscillator.onended = () => playbackEndTimesS.get(audio) === endS && audio.state === 'running' && void audio.suspend();
  oscillator.start();
  oscillator.stop(endS);
  void audio.resume();
}

/**
 * Returns an audio context once the browser lets it play: after the first click or key press or, if `shouldAutoplay` is
 * set and the browser's autoplay policy allows it, at once.
 */
function useUnlockedAudio(shouldAutoplay: boolean): AudioContext | undefined {
  const [unlockedAudio, setUnlockedAudio] = useState<AudioContext>();
  useEffect(() => {
    const abortController = new AbortController();
    let audio: AudioContext | undefined;
    const unlockAudio = async () => {
      audio ??= new AudioContext();
      // `resume` stays pending while the browser blocks audio, and rejects if the context is closed meanwhile.
      const isRunning = await audio.resume().then(() => true, createErrorLogger('start the alarm sound'));
      if (!isRunning || abortController.signal.aborted) return;
      abortController.abort();
      await audio.suspend();
      setUnlockedAudio(audio);
    };
    for (const type of ['click', 'keyup']) window.addEventListener(type, unlockAudio, abortController);
    if (shouldAutoplay) void unlockAudio();
    return () => {
      abortController.abort();
      void audio?.close();
    };
  }, [shouldAutoplay]);
  return unlockedAudio;
}

/** Plays sounds for the live session's alarms, even while the page is hidden. */
export function useSound(): { state: 'off' | 'muted' | 'on'; toggle(): void } {
  const live = useLiveSession();
  const audio = useUnlockedAudio(useUrlParams().isKiosk);
  const [isMuted, setMuted] = useState(() => muteStorage.read() ?? false);
  useEffect(() => {
    if (!audio || isMuted) return;
    const scheduler = new AlarmSoundScheduler();
    return live.ticks.subscribe(() => {
      const { results } = live.analysis.getState();
      const summaries = live.vehicleSelection
        .getState()
        .vehicles.flatMap(
          (vehicle) => results.get(vehicle)?.alarmSummaries.map((summary) => ({ vehicle, summary })) ?? [],
        );
      const severity = scheduler.selectSeverity(summaries, performance.now());
      if (severity) playAlarmSound(audio, severity);
    });
  }, [audio, isMuted, live]);
  const state = isMuted ? 'muted' : audio ? 'on' : 'off';
  const toggleMute = () => {
    // In the `off` state, the click that calls this also unlocks the audio context.
    setMuted(state === 'on');
    muteStorage.write(state === 'on');
  };
  return { state, toggle: toggleMute };
}
