import { useEffect, useMemo, useRef, useState } from 'react';
import { SECOND_US } from '../../../time/units';
import { useLiveSession } from '../../session/session-manager';
import { useUrlParams } from '../../session/url-params';
import { getSelectedVehicle } from '../../session/vehicle-selection';
import { DEFAULT_WINDOW_US, MAX_WINDOW_US, MIN_WINDOW_US } from '../../session/view';
import { useTeamEntries } from '../../storage/use-team';
import { useHasInvalidEntry } from '../../ui/dialog-guard';
import { useDialogs } from '../../ui/dialog-store';
import { useDisplay } from '../../ui/display-store';
import { CheckboxField, NumberField, TextField } from '../../ui/fields';
import { Modal } from '../../ui/modal';
import { getCurrentPage, useWorkspace } from '../../workspace/workspace';
import { downloadLayout } from './layout-file';
import { createShareUrl } from './share-url';
import { useReadTokens } from './use-read-tokens';

/** Chat and mail programs truncate URLs of about this length. */
const LONG_URL_LENGTH = 8_000;

function ShareForm() {
  const workspace = useWorkspace();
  const display = useDisplay();
  const hasInvalidEntry = useHasInvalidEntry();
  const live = useLiveSession();
  const urlParams = useUrlParams();
  const [isKiosk, setKiosk] = useState(display.getState().isKiosk || urlParams.rotateUs !== undefined);
  const [rotateS, setRotateS] = useState(urlParams.rotateUs && urlParams.rotateUs / SECOND_US);
  const [isCurrentPageOnly, setCurrentPageOnly] = useState(false);
  const access = useReadTokens();
  const [tokenChoice, setTokenChoice] = useState<boolean>();
  const includesToken = tokenChoice ?? isKiosk;
  const readTokens = includesToken ? access.readTokens : undefined;
  const [link, setLink] = useState('');
  const [copyResult, setCopyResult] = useState<{ link: string; hasSucceeded: boolean }>();
  const formRef = useRef<HTMLDivElement>(null);

  const [{ fullLayout, page }] = useState(() => {
    const { layout } = workspace.getState();
    const page = getCurrentPage(workspace.getState());
    // A private page is shared only from that page.
    return {
      fullLayout: { ...layout, pages: layout.pages.filter(({ id, isPrivate }) => !isPrivate || id === page.id) },
      page,
    };
  });
  const layout = useMemo(
    () => (isCurrentPageOnly ? { ...fullLayout, pages: [{ ...page, isTemporary: undefined }] } : fullLayout),
    [fullLayout, page, isCurrentPageOnly],
  );
  const canRotate = isKiosk && !isCurrentPageOnly;
  const { transientLayout, ownLayout } = workspace.getState();
  const isTeamPage = useTeamEntries('layout').size > 0 && !transientLayout && !ownLayout?.isOpen && !page.isPrivate;
  const followsTeam = canRotate && isTeamPage;
  const contentText = followsTeam
    ? "The wall follows the team's layout. The link contains the server and the vehicles"
    : 'The link contains the server, the vehicles and the layout';

  useEffect(() => {
    let isCurrent = true;
    const { vehicles } = live.vehicleSelection.getState();
    const selected = getSelectedVehicle(live.vehicleSelection.getState());
    const { windowUs } = live.view.getState();
    void createShareUrl({
      pageUrl: new URL(location.href),
      server: urlParams.server,
      vehicles,
      layout: followsTeam ? undefined : layout,
      pageId: page.id,
      readTokens,
      query: {
        ...(selected !== vehicles[0] && { selected }),
        ...(urlParams.collect.length > 0 && { collect: urlParams.collect.join() }),
        ...(windowUs !== DEFAULT_WINDOW_US && { window: `${Math.round(windowUs / SECOND_US)}s` }),
        ...(urlParams.transport && { transport: urlParams.transport }),
        ...(isKiosk && { theme: display.getState().theme, kiosk: '' }),
        ...(canRotate && rotateS !== undefined && { rotate: `${rotateS}s` }),
      },
    }).then((shareUrl) => isCurrent && setLink(shareUrl));
    return () => {
      isCurrent = false;
    };
  }, [display, live, urlParams, layout, page, isKiosk, canRotate, rotateS, readTokens, followsTeam]);

  const copyLink = () => {
    formRef.current!.querySelector('input')!.select();
    // Unlike the Clipboard API, `execCommand` also works over plain HTTP, as on a trackside network.
    setCopyResult({ link, hasSucceeded: document.execCommand('copy') });
  };
  const lengthWarning =
    link.length > LONG_URL_LENGTH ? ' Some programs truncate a link this long, so a file is safer.' : '';
  const tokenText = readTokens ? 'and a token that can read everything and change nothing' : 'but no token';
  const tokenWarning =
    includesToken && access.error
      ? `The link has no token, because the read-only token could not be fetched: ${access.error}. Open this dialog again.`
      : undefined;
  const canCopy = link !== '' && !hasInvalidEntry && !(includesToken && access.isLoading);
  return (
    <div className="form" ref={formRef}>
      <TextField
        label="Link"
        readOnly
        maxLength={undefined}
        value={link}
        onChange={setLink}
        onFocus={({ target }) => target.select()}
        hint={`${contentText}, ${tokenText}.${lengthWarning}`}
        warning={tokenWarning}
      />
      <div className="row">
        <CheckboxField label="This page only" value={isCurrentPageOnly} onChange={setCurrentPageOnly} />
        <CheckboxField label="Open as a wall" value={isKiosk} onChange={setKiosk} />
        {access.readTokens && (
          <CheckboxField label="Include the read-only token" value={includesToken} onChange={setTokenChoice} />
        )}
      </div>
      {canRotate && (
        <NumberField
          label="Change page every (s)"
          placeholder="Never"
          min={MIN_WINDOW_US / SECOND_US}
          max={MAX_WINDOW_US / SECOND_US}
          value={rotateS}
          onChange={setRotateS}
        />
      )}
      <div className="row actions">
        <p className="hint" aria-live="polite">
          {copyResult?.link === link &&
            (copyResult.hasSucceeded ? 'Copied.' : 'The link is selected. Copy it manually.')}
        </p>
        <button type="button" className="button" onClick={() => downloadLayout(layout)}>
          Save as a file
        </button>
        <button type="button" className="button primary" disabled={!canCopy} onClick={copyLink}>
          Copy the link
        </button>
      </div>
    </div>
  );
}

export default function ShareDialog() {
  return (
    <Modal title="Share the layout" onClose={useDialogs().close}>
      <ShareForm />
    </Modal>
  );
}
