//! Removes from a syntax tree what only tests compile, and the choices that rustfmt makes.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, ImplItem, Item, ItemUse, Meta, Stmt, Token, UseTree, parse_quote};

use super::{Declaration, Module, tokens};

/// Macros whose arguments are ordinary expressions, and so can be normalized like any others.
const FUNCTION_LIKE: &[&str] = &[
    "anyhow",
    "assert",
    "assert_eq",
    "assert_ne",
    "bail",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "ensure",
    "eprint",
    "eprintln",
    "format",
    "panic",
    "print",
    "println",
    "unreachable",
    "vec",
    "write",
    "writeln",
];

/// What was seen on the way.
#[derive(Default)]
pub(super) struct Outline {
    module: Module,
    pub declarations: Vec<Declaration>,
    pub moved_modules: Vec<String>,
    pub impls: Vec<(String, Vec<String>)>,
}

pub(super) fn file(file: &mut syn::File, module: &Module) -> Outline {
    let mut outline = Outline { module: module.clone(), ..Outline::default() };
    outline.tidy(&mut file.items);
    outline.visit_file_mut(file);
    outline
}

pub(super) fn is_test_only(attributes: &[Attribute]) -> bool {
    fn needs_test(condition: &Meta) -> bool {
        match condition {
            Meta::Path(path) => path.is_ident("test"),
            Meta::List(list) if list.path.is_ident("cfg") || list.path.is_ident("all") => list
                .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
                .is_ok_and(|all| all.iter().any(needs_test)),
            _ => false,
        }
    }
    attributes.iter().any(|attribute| needs_test(&attribute.meta))
}

impl Outline {
    fn tidy(&mut self, items: &mut Vec<Item>) {
        items.retain(|item| self.keeps(item));
        // Only neighbours are sorted: a `use` of a macro depends on the definition above it.
        let runs = items.chunk_by_mut(|a, b| matches!((a, b), (Item::Use(_), Item::Use(_))));
        runs.for_each(|run| sort_imports(run.iter_mut()));
    }

    fn keeps(&mut self, item: &Item) -> bool {
        let attributes = attributes(item);
        let test_only = is_test_only(attributes);
        let Item::Mod(line) = item else {
            return !test_only;
        };
        let name = line.ident.unraw().to_string();
        let named =
            |name| attributes.iter().filter(move |attribute| attribute.path().is_ident(name));
        let mentions = |word| {
            let metas = attributes.iter().map(|attribute| attribute.meta.to_token_stream());
            metas.flat_map(names).any(|name| name == word)
        };
        if !test_only && mentions("path") {
            self.moved_modules.push(format!("`#[path]` on `mod {name}`"));
        }
        self.declarations.push(Declaration {
            module: [&self.module[..], &[name]].concat(),
            test_only,
            conditions: named("cfg").cloned().collect(),
            exports_macros: mentions("macro_use"),
        });
        let plain =
            line.content.is_none() && tokens::without_remarks(quote!(#(#attributes)*)).is_empty();
        !test_only && !plain
    }
}

impl VisitMut for Outline {
    fn visit_item_mod_mut(&mut self, item: &mut syn::ItemMod) {
        self.module.push(item.ident.unraw().to_string());
        if let Some((_, items)) = &mut item.content {
            self.tidy(items);
        }
        visit_mut::visit_item_mod_mut(self, item);
        self.module.pop();
    }

    fn visit_item_impl_mut(&mut self, item: &mut syn::ItemImpl) {
        item.items.retain(|member| match member {
            ImplItem::Fn(function) => !is_test_only(&function.attrs),
            ImplItem::Const(constant) => !is_test_only(&constant.attrs),
            _ => true,
        });
        let implemented = item.trait_.iter().map(|(_, path, _)| path);
        let target = &item.self_ty;
        let header = quote!(impl #(#implemented for)* #target);
        self.impls.push((header.to_string(), names(header)));
        visit_mut::visit_item_impl_mut(self, item);
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        block.stmts.retain(|statement| !matches!(statement, Stmt::Item(item) if !self.keeps(item)));
        let is_use = |statement: &Stmt| matches!(statement, Stmt::Item(Item::Use(_)));
        for run in block.stmts.chunk_by_mut(|a, b| is_use(a) && is_use(b)) {
            sort_imports(run.iter_mut().filter_map(|statement| match statement {
                Stmt::Item(item) => Some(item),
                _ => None,
            }));
        }
        if let Some(Stmt::Expr(last, semicolon)) = block.stmts.last_mut()
            && is_jump(last)
        {
            *semicolon = None;
        }
        visit_mut::visit_block_mut(self, block);
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        visit_mut::visit_arm_mut(self, arm);
        unwrap_block(&mut arm.body);
        arm.comma = Some(Default::default());
    }

    fn visit_expr_closure_mut(&mut self, closure: &mut syn::ExprClosure) {
        visit_mut::visit_expr_closure_mut(self, closure);
        closure.inputs.pop_punct();
        if matches!(closure.output, syn::ReturnType::Default) {
            unwrap_block(&mut closure.body);
        }
    }

    fn visit_expr_paren_mut(&mut self, outer: &mut syn::ExprParen) {
        visit_mut::visit_expr_paren_mut(self, outer);
        if let Expr::Paren(inner) = &*outer.expr
            && inner.attrs.is_empty()
        {
            outer.expr = inner.expr.clone();
        }
    }

    fn visit_pat_mut(&mut self, pattern: &mut syn::Pat) {
        visit_mut::visit_pat_mut(self, pattern);
        match pattern {
            syn::Pat::Or(or) if or.cases.len() == 1 => *pattern = or.cases[0].clone(),
            syn::Pat::Or(or) => or.leading_vert = None,
            syn::Pat::Tuple(tuple) => tuple.elems.push(syn::Pat::Verbatim(tuple_mark())),
            _ => {}
        }
    }

    fn visit_expr_tuple_mut(&mut self, tuple: &mut syn::ExprTuple) {
        visit_mut::visit_expr_tuple_mut(self, tuple);
        tuple.elems.push(Expr::Verbatim(tuple_mark()));
    }

    fn visit_type_tuple_mut(&mut self, tuple: &mut syn::TypeTuple) {
        visit_mut::visit_type_tuple_mut(self, tuple);
        tuple.elems.push(syn::Type::Verbatim(tuple_mark()));
    }

    fn visit_where_clause_mut(&mut self, clause: &mut syn::WhereClause) {
        visit_mut::visit_where_clause_mut(self, clause);
        clause.predicates.pop_punct();
    }

    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        attributes.dedup_by(|next, first| match (&mut first.meta, &next.meta) {
            (Meta::List(first), Meta::List(next))
                if first.path.is_ident("derive") && next.path.is_ident("derive") =>
            {
                let closed =
                    tokens::is_punct(first.tokens.clone().into_iter().last().as_ref(), ',');
                first
                    .tokens
                    .extend((!closed).then(|| quote!(,)).into_iter().chain([next.tokens.clone()]));
                true
            }
            _ => false,
        });
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        let name = call.path.segments.last().map(|segment| &segment.ident);
        if name.is_some_and(|name| FUNCTION_LIKE.iter().any(|known| name == known)) {
            let body = &call.tokens;
            // As an array, the body may be a list or `value; count`.
            if let Ok(mut arguments) = syn::parse2::<Expr>(quote!([#body])) {
                self.visit_expr_mut(&mut arguments);
                call.tokens = arguments.into_token_stream();
                call.delimiter = syn::MacroDelimiter::Paren(Default::default());
                return;
            }
        }
        call.tokens = Group::new(Delimiter::None, call.tokens.clone()).into_token_stream();
    }
}

/// A last element that no source can contain, which keeps `(x,)` apart from `(x)` once trailing
/// commas are dropped.
fn tuple_mark() -> TokenStream {
    quote!(~)
}

fn is_jump(expression: &Expr) -> bool {
    matches!(expression, Expr::Return(_) | Expr::Break(_) | Expr::Continue(_))
}

/// `{ x }` → `x`, for the body of an arm or a closure, which is a scope of its own either way.
fn unwrap_block(body: &mut Expr) {
    while let Expr::Block(block) = body
        && block.attrs.is_empty()
        && block.label.is_none()
    {
        *body = match block.block.stmts.as_mut_slice() {
            [Stmt::Expr(inner, None)] => std::mem::replace(inner, Expr::PLACEHOLDER),
            _ => break,
        };
    }
}

/// Replaces a run of `use` items with one item for each name, in order.
fn sort_imports<'a>(run: impl Iterator<Item = &'a mut Item>) {
    let mut imports = Vec::new();
    let mut first = None;
    for item in run {
        let Item::Use(ItemUse { attrs, vis, leading_colon, tree, .. }) = &*item else {
            return;
        };
        imports.extend(
            leaves(tree).into_iter().map(|leaf| quote!(#(#attrs)* #vis use #leading_colon #leaf;)),
        );
        *item = Item::Verbatim(TokenStream::new());
        first.get_or_insert(item);
    }
    imports.sort_by_cached_key(|import| tokens::canonical(tokens::without_remarks(import.clone())));
    if let Some(first) = first {
        *first = Item::Verbatim(imports.into_iter().collect());
    }
}

/// `a::{b, c::d}` → `a::b` and `a::c::d`.
pub(super) fn leaves(tree: &UseTree) -> Vec<UseTree> {
    match tree {
        UseTree::Group(group) => group.items.iter().flat_map(leaves).collect(),
        UseTree::Path(path) => {
            let head = &path.ident;
            leaves(&path.tree).iter().map(|rest| parse_quote!(#head::#rest)).collect()
        }
        leaf => vec![leaf.clone()],
    }
}

fn names(stream: TokenStream) -> Vec<String> {
    let names_in = |token| match token {
        TokenTree::Ident(name) => vec![name.unraw().to_string()],
        TokenTree::Group(group) => names(group.stream()),
        _ => Vec::new(),
    };
    stream.into_iter().flat_map(names_in).collect()
}

fn attributes(item: &Item) -> &[Attribute] {
    match item {
        Item::Const(item) => &item.attrs,
        Item::Enum(item) => &item.attrs,
        Item::ExternCrate(item) => &item.attrs,
        Item::Fn(item) => &item.attrs,
        Item::Impl(item) => &item.attrs,
        Item::Macro(item) => &item.attrs,
        Item::Mod(item) => &item.attrs,
        Item::Static(item) => &item.attrs,
        Item::Struct(item) => &item.attrs,
        Item::Trait(item) => &item.attrs,
        Item::Type(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        _ => &[],
    }
}
