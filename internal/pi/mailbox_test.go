package pi

import (
	"testing"
	"testing/synctest"
)

func TestAListenerHearsAllThatArrivedBeforeItIsDetached(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMailbox(func(Event) {})
		m.put(Event{Type: "compaction_start"})
		m.put(Event{Type: "compaction_end"})
		m.take()

		detached := make(chan struct{})
		go func() {
			m.detach()
			close(detached)
		}()
		synctest.Wait()
		m.put(Event{Type: "later"})
		if e, listener, _ := m.take(); listener == nil {
			t.Errorf("%s was dropped", e.Type)
		}
		synctest.Wait()
		select {
		case <-detached:
			t.Fatal("detach returned while the listener had an event")
		default:
		}

		if e, listener, _ := m.take(); e.Type != "later" || listener != nil {
			t.Errorf("%s went to the listener that was detached", e.Type)
		}
		<-detached
	})
}
