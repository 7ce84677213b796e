/** Checks that the controls on screen can be seen and pressed. */

/**
 * Runs in the page. Describes each control that is off screen, covered, or too small for a finger. It checks the open
 * dialog or menu if there is one, and otherwise the whole page. A control may need scrolling, but only where the user
 * can scroll.
 */
function findFaultsInPage() {
  const CONTROL_SELECTOR =
    'button, input, select, textarea, summary, [role=menuitem], [role=option], .connection-status, .scrubber';
  const MIN_BUTTON_SIZE_PX = 44;
  const MIN_TARGET_SIZE_PX = 24;
  const EDGE_INSET_PX = 3;
  const scope = [...document.querySelectorAll('[role=dialog], [role=menu], :popover-open')].at(-1) ?? document.body;
  const describe = (element) =>
    `${element.localName}.${element.classList[0] ?? ''} "${(element.ariaLabel ?? element.textContent).slice(0, 30)}"`;
  const listAncestors = (element) =>
    element.parentElement ? [element.parentElement, ...listAncestors(element.parentElement)] : [];
  const isHidden = (element) =>
    !element.checkVisibility({ opacityProperty: true, visibilityProperty: true }) ||
    [element, ...listAncestors(element)].some((node) => getComputedStyle(node).clipPath === 'inset(50%)');
  const isScrolledByScriptOnly = (element) => {
    const { overflowX, overflowY } = getComputedStyle(element);
    return (overflowX === 'hidden' && element.scrollLeft > 1) || (overflowY === 'hidden' && element.scrollTop > 1);
  };

  const findFault = (control) => {
    const { left, top, right, bottom, width, height } = control.getBoundingClientRect();
    if (left < -1 || top < -1 || right > innerWidth + 1 || bottom > innerHeight + 1) return 'is off screen';
    const [x, y] = [left + width / 2, top + height / 2];
    const points = [
      [x, y],
      [left + EDGE_INSET_PX, y],
      [right - EDGE_INSET_PX, y],
      [x, top + EDGE_INSET_PX],
      [x, bottom - EDGE_INSET_PX],
    ];
    const cover = points.map((point) => document.elementFromPoint(...point)).find((hit) => !control.contains(hit));
    if (cover !== undefined) return `is covered by ${cover ? describe(cover) : 'nothing that takes input'}`;
    if (!matchMedia('(pointer: coarse)').matches) return undefined;
    const target = (control.closest('label') ?? control).getBoundingClientRect();
    const minSizePx = control.matches('.button, .input, .command') ? MIN_BUTTON_SIZE_PX : MIN_TARGET_SIZE_PX;
    const sizePx = Math.round(Math.min(target.width, target.height));
    return sizePx < minSizePx ? `is only ${sizePx} px` : undefined;
  };

  const findFaultAfterScrolling = (control, block) => {
    const offsets = listAncestors(control).map((element) => [element, element.scrollLeft, element.scrollTop]);
    control.scrollIntoView({ block, inline: 'center' });
    const clipper = listAncestors(control).find(isScrolledByScriptOnly);
    const fault = findFault(control) ?? (clipper && `is clipped by ${describe(clipper)}`);
    for (const [element, left, top] of offsets) element.scrollTo(left, top);
    return fault;
  };

  const controls = [...scope.querySelectorAll(CONTROL_SELECTOR)].filter((control) => !isHidden(control));
  const faults = controls.flatMap((control) => {
    // A sticky header or footer can cover the control at one of the scroll positions.
    const fault =
      findFault(control) && findFaultAfterScrolling(control, 'end') && findFaultAfterScrolling(control, 'center');
    return fault ? `${describe(control)} ${fault}` : [];
  });
  if (controls.length === 0) faults.push(`${describe(scope)} has no controls`);
  for (const element of scope.querySelectorAll('.modal-body, .alarm-summary > strong, .page'))
    if (element.scrollWidth > element.clientWidth + 1) faults.push(`${describe(element)} is wider than its box`);
  return faults;
}

export const findGeometryFaults = (page) => page.evaluate(findFaultsInPage);

/**
 * Runs in the page. Enters each state in turn, and waits until its `selector` is visible and the geometry has no fault.
 * Returns the faults that remain after `timeoutMs`.
 */
async function findStateFaultsInPage(findFaults, states, timeoutMs) {
  const waitForFrame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  const faults = [];
  for (const { name, pageId, commandId, selector, text = '' } of states) {
    const deadlineMs = performance.now() + timeoutMs;
    const pollFaults = async (getFaults) => {
      while (getFaults().length > 0) {
        if (performance.now() > deadlineMs) return getFaults();
        await waitForFrame();
      }
      return [];
    };
    const isShown = () =>
      [...document.querySelectorAll(selector)].some(
        (element) => element.checkVisibility() && element.textContent.includes(text),
      );
    if (pageId) pageDriver.selectPage(pageId);
    const stateFaults = await pollFaults(() => {
      if (!commandId || pageDriver.getCommandIds().includes(commandId)) return [];
      // An asynchronous command can change the page after it is reverted, which unregisters the panel commands.
      pageDriver.activateFirstPanel();
      return ['the command is not registered'];
    });
    const revert = commandId && pageDriver.runReversibleCommand(commandId);
    await waitForFrame();
    stateFaults.push(...(await pollFaults(() => (isShown() ? findFaults() : [`${selector} is not visible`]))));
    faults.push(...stateFaults.map((fault) => `${name} at ${innerWidth}×${innerHeight}: ${fault}`));
    if (!revert) continue;
    revert();
    await waitForFrame();
  }
  return faults;
}

/** Checks all of `states` in one call to the page. Each has a `name`, a `selector`, and a `pageId` or a `commandId`. */
export const findStateFaults = (page, states) =>
  page.evaluate(`(${findStateFaultsInPage})(${findFaultsInPage}, ${JSON.stringify(states)}, 15_000)`);

/**
 * Returns the function that resizes `page`, and switches between a mouse and a touch screen. A `pixelRatio` below 1
 * gives the same geometry in CSS pixels, with fewer device pixels to paint.
 */
export async function createScreenEmulator(page) {
  const session = await page.context().newCDPSession(page);
  return async ({ width, height, hasTouch = false, pixelRatio = 1 }) => {
    await session.send('Emulation.setTouchEmulationEnabled', { enabled: hasTouch });
    await session.send('Emulation.setDeviceMetricsOverride', {
      ...{ width, height, mobile: false },
      ...{ deviceScaleFactor: pixelRatio, scale: pixelRatio },
    });
    await page.waitForFunction(
      ([width, hasTouch]) => innerWidth === width && matchMedia('(pointer: coarse)').matches === hasTouch,
      [width, hasTouch],
    );
    await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
  };
}
