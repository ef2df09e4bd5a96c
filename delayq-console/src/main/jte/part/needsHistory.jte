@param String what
<div class="empty">
  <h3>This needs history</h3>
  <p>To see ${what}, turn it on with <code>history(retention)</code> on the queue's builder, or <code>delayq.history</code> in Spring.</p>
</div>
