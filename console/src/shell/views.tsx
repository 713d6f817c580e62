import type { VNode } from "preact";
import { MessagePage } from "../messages/message-page.tsx";
import { ConfigurationPage } from "../pages/configuration.tsx";
import { ConnectionPage, ConnectionsPage } from "../pages/connections.tsx";
import { DeadLettersPage } from "../pages/dead-letters.tsx";
import { ExchangePage, ExchangesPage } from "../pages/exchanges.tsx";
import { FlowPage } from "../pages/flow.tsx";
import { NetworkPage } from "../pages/network.tsx";
import { OverviewPage } from "../pages/overview.tsx";
import { PermissionsPage } from "../pages/permissions.tsx";
import { QueuePage } from "../pages/queue.tsx";
import { QueuesPage } from "../pages/queues.tsx";
import { RoutesPage } from "../pages/routes.tsx";
import { ScheduledPage } from "../pages/scheduled.tsx";
import { SubscriptionPage, SubscriptionsPage } from "../pages/subscriptions.tsx";
import { TopicPage, TopicsPage } from "../pages/topics.tsx";
import { TracePage } from "../pages/trace.tsx";
import { TransactionsPage } from "../pages/transactions.tsx";
import { UsersPage } from "../pages/users.tsx";
import { Empty, Page } from "../ui/parts.tsx";

export function viewAt([section, name, tab, id]: readonly string[]): VNode {
  switch (section) {
    case undefined:
      return <OverviewPage />;
    case "flow":
      return <FlowPage />;
    case "network":
      return <NetworkPage />;
    case "routes":
      return <RoutesPage />;
    case "queues":
      if (name === undefined) return <QueuesPage />;
      return id === undefined ? <QueuePage name={name} tab={tab} /> : <MessagePage queue={name} id={id} />;
    case "topics":
      return name === undefined ? <TopicsPage /> : <TopicPage name={name} tab={tab} />;
    case "subscriptions":
      return name === undefined ? <SubscriptionsPage /> : <SubscriptionPage id={name} />;
    case "exchanges":
      return name === undefined ? <ExchangesPage /> : <ExchangePage name={name} />;
    case "dead-letters":
      return <DeadLettersPage />;
    case "scheduled":
      return <ScheduledPage />;
    case "trace":
      return <TracePage id={name} />;
    case "connections":
      return name === undefined ? <ConnectionsPage /> : <ConnectionPage id={name} />;
    case "transactions":
      return <TransactionsPage />;
    case "users":
      return <UsersPage />;
    case "permissions":
      return <PermissionsPage />;
    case "configuration":
      return <ConfigurationPage />;
    default:
      return (
        <Page title="No such page">
          <Empty>The console has nothing at this address.</Empty>
        </Page>
      );
  }
}
