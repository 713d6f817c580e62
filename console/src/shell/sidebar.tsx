import { useEffect, useState } from "preact/hooks";
import { mustLogIn } from "../api/http.ts";
import { currentVhost, logOut, managesVhost, type Session } from "../api/session.ts";
import { go, href, place } from "../state/place.ts";
import { useStore } from "../state/store.ts";
import { chooseTheme, theme } from "../state/theme.ts";
import { Button } from "../ui/controls.tsx";
import { report } from "../ui/toast.tsx";
import logo from "./logo.svg";

type Link = readonly [path: string, label: string, isShown?: boolean];

function groupsFor({ managesBroker }: Session): [string, Link[]][] {
  const manages = managesVhost();
  return [
    [
      "Broker",
      [
        ["", "Overview"],
        ["flow", "Flow map"],
        ["routes", "Routes", manages],
        ["network", "Other brokers", manages],
      ],
    ],
    [
      "Destinations",
      [
        ["queues", "Queues"],
        ["topics", "Topics"],
        ["subscriptions", "Subscriptions"],
        ["exchanges", "Exchanges"],
      ],
    ],
    [
      "Messages",
      [
        ["dead-letters", "Dead letters"],
        ["scheduled", "Scheduled", manages],
        ["trace", "Trace"],
      ],
    ],
    [
      "Manage",
      [
        ["connections", "Connections", manages],
        ["transactions", "Transactions", manages],
        ["users", "Users", managesBroker],
        ["permissions", "Permissions", manages],
        ["configuration", "Configuration", managesBroker],
      ],
    ],
  ];
}

export function Sidebar({ session }: { session: Session }) {
  const here = useStore(place);
  const section = here.path[0] ?? "";
  const [isOpen, setOpen] = useState(false);
  useEffect(() => setOpen(false), [here]);

  return (
    <header class={isOpen ? "sidebar open" : "sidebar"}>
      <div class="brand">
        <img src={logo} alt="" width={30} height={30} />
        <div>
          <strong>Posthorn</strong>
          <small>{session.brokerName}</small>
        </div>
        <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          Menu
        </button>
      </div>
      {session.vhosts.length > 1 && (
        <div class="field">
          <label for="vhost">Virtual host</label>
          <select
            id="vhost"
            value={currentVhost()}
            onChange={(event) => go(href([section], { vhost: event.currentTarget.value }))}
          >
            {session.vhosts.map(({ name }) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
          </select>
        </div>
      )}
      <nav aria-label="Main">
        {groupsFor(session).map(([title, links]) => (
          <Group key={title} title={title} links={links} section={section} />
        ))}
      </nav>
      <Account session={session} />
    </header>
  );
}

function Group({ title, links, section }: { title: string; links: Link[]; section: string }) {
  const shown = links.filter(([, , isShown = true]) => isShown);
  if (shown.length === 0) return null;
  return (
    <div>
      <small aria-hidden="true">{title}</small>
      <ul aria-label={title}>
        {shown.map(([path, label]) => (
          <li key={path}>
            <a href={href([path])} aria-current={path === section ? "page" : undefined}>
              {label}
            </a>
          </li>
        ))}
      </ul>
    </div>
  );
}

function Account({ session: { user, needsLogin, version } }: { session: Session }) {
  return (
    <div class="account">
      <select aria-label="Theme" value={useStore(theme)} onChange={(event) => chooseTheme(event.currentTarget.value)}>
        <option value="system">System theme</option>
        <option value="light">Light theme</option>
        <option value="dark">Dark theme</option>
      </select>
      {user !== null && (
        <div class="row">
          <span>{user}</span>
          <Button onClick={() => logOut().catch((error: Error) => report(error.message, "bad"))}>Log out</Button>
        </div>
      )}
      {user === null && needsLogin && <Button onClick={() => mustLogIn.set(true)}>Log in</Button>}
      <small>Version {version}</small>
    </div>
  );
}
