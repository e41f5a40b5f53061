// Models of the helpers that libstdc++'s node-based containers keep out of line. With a body, the
// links between shadow nodes follow from those between the nodes themselves.
#include <stdbool.h>
#include <stddef.h>

#define MODEL(mangled) __asm__("fx_model_" mangled)

// std::_Rb_tree_node_base. In a tree's header, `parent` is the root, `child` holds the least and
// the greatest node, and the colour is red.
enum { RED, BLACK };
enum { LEFT, RIGHT };
struct node {
  int colour;
  struct node *parent, *child[2];
};

static bool is_red(const struct node *n) { return n && n->colour == RED; }

static struct node *outermost(struct node *n, int side) {
  while (n->child[side])
    n = n->child[side];
  return n;
}

static struct node *neighbour(struct node *n, int side) {
  if (n->child[side])
    return outermost(n->child[side], !side);
  struct node *above = n->parent;
  for (; n == above->child[side]; above = above->parent)
    n = above;
  // Past a root that is also the greatest node, the walk has already reached the header.
  return side == RIGHT && n->child[RIGHT] == above ? n : above;
}

static struct node *before(struct node *n) {
  const bool is_header = n->colour == RED && n->parent->parent == n;
  return is_header ? n->child[RIGHT] : neighbour(n, LEFT);
}

struct node *increment(struct node *) MODEL("_ZSt18_Rb_tree_incrementPSt18_Rb_tree_node_base");
struct node *decrement(struct node *) MODEL("_ZSt18_Rb_tree_decrementPSt18_Rb_tree_node_base");
struct node *const_increment(struct node *)
    MODEL("_ZSt18_Rb_tree_incrementPKSt18_Rb_tree_node_base");
struct node *const_decrement(struct node *)
    MODEL("_ZSt18_Rb_tree_decrementPKSt18_Rb_tree_node_base");
struct node *increment(struct node *n) { return neighbour(n, RIGHT); }
struct node *decrement(struct node *n) { return before(n); }
struct node *const_increment(struct node *n) { return neighbour(n, RIGHT); }
struct node *const_decrement(struct node *n) { return before(n); }

// Hangs `heir`, which may be null, where `old` hangs.
static void transplant(struct node *header, struct node *old, struct node *heir) {
  struct node *above = old->parent;
  if (above == header)
    header->parent = heir;
  else
    above->child[above->child[RIGHT] == old] = heir;
  if (heir)
    heir->parent = above;
}

static void adopt(struct node *parent, int side, struct node *child) {
  parent->child[side] = child;
  if (child)
    child->parent = parent;
}

// Moves `n` down to the given side.
static void rotate(struct node *header, struct node *n, int side) {
  struct node *riser = n->child[!side];
  adopt(n, !side, riser->child[side]);
  transplant(header, n, riser);
  adopt(riser, side, n);
}

void insert(bool, struct node *, struct node *, struct node *)
    MODEL("_ZSt29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_");
void insert(bool on_left, struct node *n, struct node *parent, struct node *header) {
  n->colour = RED;
  n->parent = parent;
  n->child[LEFT] = n->child[RIGHT] = NULL;
  if (parent == header) {
    header->parent = header->child[LEFT] = header->child[RIGHT] = n;
  } else {
    parent->child[!on_left] = n;
    if (header->child[!on_left] == parent)
      header->child[!on_left] = n;
  }

  while (n != header->parent && is_red(n->parent)) {
    struct node *grandparent = n->parent->parent;
    const int side = grandparent->child[RIGHT] == n->parent;
    struct node *uncle = grandparent->child[!side];
    grandparent->colour = RED;
    if (is_red(uncle)) {
      n->parent->colour = uncle->colour = BLACK;
      n = grandparent;
      continue;
    }
    if (n == n->parent->child[!side])
      rotate(header, n->parent, side);
    grandparent->child[side]->colour = BLACK;
    rotate(header, grandparent, !side);
    break;
  }
  header->parent->colour = BLACK;
}

// The paths through `n`, a child of `parent` that may be null, lack one black node.
static void add_black(struct node *header, struct node *n, struct node *parent) {
  while (n != header->parent && !is_red(n)) {
    const int side = parent->child[LEFT] != n;
    if (is_red(parent->child[!side])) {
      parent->child[!side]->colour = BLACK;
      parent->colour = RED;
      rotate(header, parent, side);
    }
    struct node *sibling = parent->child[!side];
    if (!is_red(sibling->child[LEFT]) && !is_red(sibling->child[RIGHT])) {
      sibling->colour = RED;
      n = parent;
      parent = n->parent;
      continue;
    }
    if (!is_red(sibling->child[!side])) {
      rotate(header, sibling, !side);
      sibling = parent->child[!side];
    }
    sibling->colour = parent->colour;
    parent->colour = sibling->child[!side]->colour = BLACK;
    rotate(header, parent, side);
    return;
  }
  if (n)
    n->colour = BLACK;
}

struct node *erase(struct node *, struct node *)
    MODEL("_ZSt28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_");
struct node *erase(struct node *n, struct node *header) {
  for (int side = LEFT; side <= RIGHT; side++)
    if (header->child[side] == n)
      header->child[side] = n->child[!side] ? outermost(n->child[!side], side) : n->parent;

  // `gone` leaves its place, to `heir`. If it is not `n` itself, it then takes the place of `n`.
  struct node *gone = n->child[LEFT] && n->child[RIGHT] ? outermost(n->child[RIGHT], LEFT) : n;
  struct node *heir = gone->child[!gone->child[LEFT]];
  struct node *parent = gone->parent == n ? gone : gone->parent;
  const int lost_colour = gone->colour;
  transplant(header, gone, heir);
  if (gone != n) {
    transplant(header, n, gone);
    adopt(gone, LEFT, n->child[LEFT]);
    adopt(gone, RIGHT, n->child[RIGHT]);
    gone->colour = n->colour;
  }
  if (lost_colour == BLACK)
    add_black(header, heir, parent);
  return n;
}

// std::__detail::_List_node_base, a ring.
struct link {
  struct link *next, *previous;
};

static void join(struct link *first, struct link *second) {
  first->next = second;
  second->previous = first;
}

void hook(struct link *, struct link *) MODEL("_ZNSt8__detail15_List_node_base7_M_hookEPS0_");
void hook(struct link *n, struct link *position) {
  join(position->previous, n);
  join(n, position);
}

void unhook(struct link *) MODEL("_ZNSt8__detail15_List_node_base9_M_unhookEv");
void unhook(struct link *n) { join(n->previous, n->next); }

void transfer(struct link *, struct link *, struct link *)
    MODEL("_ZNSt8__detail15_List_node_base11_M_transferEPS0_S1_");
void transfer(struct link *position, struct link *first, struct link *end) {
  if (position == end)
    return;
  struct link *last = end->previous;
  join(first->previous, end);
  join(position->previous, first);
  join(last, position);
}

void reverse(struct link *) MODEL("_ZNSt8__detail15_List_node_base10_M_reverseEv");
void reverse(struct link *head) {
  struct link *n = head;
  do {
    struct link *next = n->next;
    n->next = n->previous;
    n->previous = next;
    n = next;
  } while (n != head);
}

// Puts the nodes from `first` to `last`, which hung off `old`, on `head`.
static void rehead(struct link *head, const struct link *old, struct link *first,
                   struct link *last) {
  join(head, first == old ? head : first);
  join(first == old ? head : last, head);
}

void swap(struct link *, struct link *) MODEL("_ZNSt8__detail15_List_node_base4swapERS0_S1_");
void swap(struct link *a, struct link *b) {
  struct link *first = a->next, *last = a->previous;
  rehead(a, b, b->next, b->previous);
  rehead(b, a, first, last);
}
